-- The rows of each tree, at its root. With a row's weighted count as its target, splits follow the Gini criterion.
-- One row per tree and training row.
-- Reads: numbered_rows, row_bins, samples. Parameters: is_weighted, word_count.
SELECT
    b.node, s.class_id, cast(b.n AS DOUBLE) AS n,
    CASE WHEN $is_weighted THEN b.n * s.frequency ELSE cast(b.n AS DOUBLE) END AS target, r.packed_bins__word
FROM samples AS b
INNER JOIN numbered_rows AS s ON b.number = s.number
INNER JOIN row_bins AS r ON s.row_id = r.row_id
