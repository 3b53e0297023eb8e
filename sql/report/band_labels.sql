-- The display text of each band. A band of bins runs from `low_text` to `high_text`.
-- One row per attribute and band.
-- Reads: bands.
WITH spans AS (
    SELECT
        attribute_id, band, min(value_id) AS first_id, max(value_id) AS last_id, count(*) AS value_count,
        sum(row_count) AS row_count
    FROM bands
    GROUP BY attribute_id, band
),

bounds AS (
    SELECT
        s.*,
        f.is_bin,
        f.value,
        replace(regexp_sub(f.value, ' to .*', ''), ' 00:00:00', '') AS low_text,
        replace(regexp_sub(l.value, '.* to ', ''), ' 00:00:00', '') AS high_text
    FROM spans AS s
    INNER JOIN bands AS f ON s.first_id = f.value_id
    INNER JOIN bands AS l ON s.last_id = l.value_id
)

SELECT
    attribute_id,
    band,
    row_count,
    is_bin,
    low_text,
    high_text,
    CASE
        WHEN is_bin AND low_text = high_text THEN high_text
        WHEN is_bin THEN low_text || ' to ' || high_text
        WHEN value_count > 1 THEN '(' || as_text(value_count) || ' others)'
        ELSE value
    END AS value
FROM bounds
