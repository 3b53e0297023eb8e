-- The `domain` after fine bins are merged.
-- One row per attribute and merged value.
-- Reads: bin_mapping, domain.
WITH spans AS (
    SELECT coarse_id, max(value_id) AS last_id FROM bin_mapping
    GROUP BY coarse_id
)

SELECT
    a.value_id,
    a.attribute_id,
    cast(row_number() OVER (PARTITION BY a.attribute_id ORDER BY a.code) AS INTEGER) AS code,
    a.key,
    a.exact,
    a.low,
    z.high,
    CASE
        WHEN a.value_id = z.value_id THEN a.value
        ELSE regexp_keep_group(a.value, '^(.*) to .*$') || ' to ' || regexp_keep_group(z.value, '^.* to (.*)$')
    END AS value,
    a.is_range OR a.value_id < z.value_id AS is_range,
    a.mean / 2 + z.mean / 2 AS mean
FROM spans AS s
INNER JOIN domain AS a ON s.coarse_id = a.value_id
INNER JOIN domain AS z ON s.last_id = z.value_id
