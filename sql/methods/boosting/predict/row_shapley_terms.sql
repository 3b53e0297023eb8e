-- The `terms` of leaf_shapley_values.sql for each row's own leaves, with the key of their row of conditional_means.sql.
-- One row per row of `target_leaves` and of its tree's `shapley_terms`.
-- Reads: leaf_logits, shapley_terms, target_leaves. Parameters: leaf_count, tree_count.
SELECT
    r.row_id, r.target_id, s.attribute_id, r.factor * s.weight AS weight, l.logit,
    ((cast(l.class_id AS BIGINT) * $tree_count + l.tree_id) * $leaf_count + s.mask) * $leaf_count
    + (l.leaf_index & s.mask) AS lookup_index
FROM target_leaves AS r
INNER JOIN leaf_logits AS l ON r.tree_id = l.tree_id AND r.leaf_index = l.leaf_index AND r.class_id = l.class_id
INNER JOIN shapley_terms AS s ON l.tree_id = s.tree_id
