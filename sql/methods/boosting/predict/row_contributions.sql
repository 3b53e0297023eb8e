-- What each of a row's attributes adds to a target class through the trees.
-- One row per input row, target class and attribute in `leaf_contributions`.
-- Reads: leaf_contributions, target_leaves. Parameters: tree_weight.
SELECT r.row_id, r.target_id AS class_id, c.attribute_id, $tree_weight * sum(r.factor * c.contribution) AS contribution
FROM target_leaves AS r
INNER JOIN leaf_contributions AS c ON r.tree_id = c.tree_id AND r.leaf_index = c.leaf_index AND r.class_id = c.class_id
GROUP BY r.row_id, r.target_id, c.attribute_id
