-- The first five training rows of each pattern, by the user's key.
-- One row per pattern whose rows have keys.
-- Reads: row_keys, row_patterns.
WITH ranked AS (
    SELECT
        p.pattern_id,
        k.training_key,
        row_number() OVER (
            PARTITION BY p.pattern_id ORDER BY length(k.training_key), in_byte_order(k.training_key)
        ) AS key_rank
    FROM row_patterns AS p
    INNER JOIN row_keys AS k ON p.row_id = k.row_id
)

SELECT pattern_id, string_agg(training_key, ', ' ORDER BY key_rank) AS training_keys FROM ranked
WHERE key_rank <= 5
GROUP BY pattern_id
