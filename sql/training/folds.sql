-- Stratified folds: each class's rows are assigned round-robin, in a seeded order that does not depend on the table's.
-- One row per labelled row.
-- Distributed windows: numbered, result.
-- Reads: fields. Parameters: fold_count, seed, sort_keys.
WITH numbered AS (
    SELECT row_id, label_key(as_text(label)) AS key, row_number() OVER (ORDER BY $sort_keys) AS number
    FROM fields
    WHERE label_key(as_text(label)) IS NOT NULL
)

SELECT
    row_id,
    (row_number() OVER (ORDER BY in_byte_order(key), hash_seeded($seed, number), number) - 1) % $fold_count + 1 AS fold
FROM numbered
