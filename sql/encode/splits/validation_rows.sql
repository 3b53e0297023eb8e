-- A stratified validation set: the same fraction of every class, rounded down, so that each class keeps a training row.
-- It comes from the end of the shuffle, and samples come from its start.
-- One row per validation row.
-- Distributed windows: ranked.
-- Reads: shuffle. Parameters: total_row_count, validation_size.
WITH ranked AS (
    SELECT
        row_id,
        class_id,
        shuffle_rank,
        weight,
        row_number() OVER (PARTITION BY class_id ORDER BY shuffle_rank DESC) AS rank,
        count(*) OVER (PARTITION BY class_id) AS class_rows
    FROM shuffle
)

SELECT row_id, class_id, shuffle_rank, weight
FROM ranked
WHERE rank * $total_row_count <= class_rows * $validation_size
