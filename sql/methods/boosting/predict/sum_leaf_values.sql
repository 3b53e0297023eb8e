-- The values of each row's leaves, summed while they are still packed.
-- One row per input row and class group.
-- Reads: leaf_values, row_leaves. Parameters: word_count.
SELECT r.row_id, v.class_group, cast(sum(v.scores__word) AS BIGINT) AS scores__word
FROM row_leaves AS r
INNER JOIN leaf_values AS v ON r.tree_id = v.tree_id AND r.leaf_index = v.leaf_index
GROUP BY r.row_id, v.class_group
