-- The classes, each with its most common raw value. The ids follow the last tie-break of every method: the larger class
-- first, then the label that sorts first.
-- One row per class.
-- Reads: label_keys. Parameters: is_weighted.
WITH ranked AS (
    SELECT
        class,
        raw_value,
        key,
        sum(frequency) OVER (PARTITION BY key) AS frequency,
        row_number() OVER (PARTITION BY key ORDER BY row_count DESC, in_byte_order(raw_value)) AS rank
    FROM label_keys
    WHERE key IS NOT NULL
)

SELECT
    cast(row_number() OVER (ORDER BY frequency DESC, parse_number(key), in_byte_order(raw_value)) AS INTEGER)
        AS class_id,
    class,
    raw_value,
    key,
    CASE WHEN $is_weighted THEN frequency ELSE cast(frequency AS BIGINT) END AS row_count
FROM ranked
WHERE rank = 1
