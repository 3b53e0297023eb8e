-- Gradients or margins, with their row's packed leaf indexes and their class's first leaf_id.
-- One row per row and output class.
-- Reads: class_rows, row_leaves. Parameters: first_class_id, leaf_count, trees_per_round.
SELECT
    r.*, l.packed_leaves_0, l.packed_leaves_1,
    cast((r.class_id - $first_class_id) * $leaf_count * $trees_per_round + 1 AS BIGINT) AS first_leaf_id
FROM class_rows AS r
INNER JOIN row_leaves AS l ON r.row_id = l.row_id
