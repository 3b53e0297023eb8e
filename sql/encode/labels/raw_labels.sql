-- The distinct raw values of the target, shaped as the `texts` of encode/kinds/cased_keys.sql.
-- One row per raw value of a label.
-- Reads: fields. Parameters: is_weighted.
WITH counted AS (
    SELECT
        label, in_byte_order(as_text(label)) AS raw_value, count(*) AS row_count,
        CASE WHEN $is_weighted THEN sum(frequency) ELSE count(*) END AS frequency
    FROM fields
    GROUP BY label, in_byte_order(as_text(label))
)

SELECT
    0 AS attribute_id, label AS class, raw_value, normalize_text(raw_value) AS cased_text,
    label_key(raw_value) AS normalized, row_count, frequency
FROM counted
