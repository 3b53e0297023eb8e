-- The leaves that an explanation does not list, in the shape of target_leaves.sql.
-- One row per input row, such leaf and output class.
-- Reads: labels, row_leaves, top_leaves. Parameters: first_class_id.
SELECT r.*, k.class_id AS target_id, k.class_id, 1.0 AS factor
FROM row_leaves AS r
CROSS JOIN labels AS k
LEFT JOIN top_leaves AS t ON r.row_id = t.row_id AND r.tree_id = t.tree_id
WHERE t.row_id IS NULL AND k.class_id >= $first_class_id
