-- The training rows that the index keeps: the first of each partition in the shuffle. Equal rows of one class are one
-- pattern. No two rows tie in the shuffle, and DuckDB is slow to pick the first rows by row_number().
-- One row per kept row.
-- Reads: leaf_rows, row_signatures, shuffle. Parameters: max_partition_rows, word_count.
WITH ranked AS (
    SELECT
        r.row_id, r.node, d.class_id, d.shuffle_rank, d.weight,
        rank() OVER (PARTITION BY r.node ORDER BY d.shuffle_rank) AS partition_rank
    FROM leaf_rows AS r
    INNER JOIN shuffle AS d ON r.row_id = d.row_id
)

SELECT
    r.row_id, r.node, r.class_id, r.shuffle_rank, r.weight,
    cast(min(r.shuffle_rank) OVER (PARTITION BY r.class_id, s.signature__word, s.packed_bins__word) AS INTEGER)
        AS pattern_id,
    s.signature__word, s.packed_bins__word
FROM ranked AS r
INNER JOIN row_signatures AS s ON r.row_id = s.row_id
WHERE r.partition_rank <= $max_partition_rows
