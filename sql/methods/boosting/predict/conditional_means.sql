-- The `means` of leaf_shapley_values.sql, each under one integer key, for scoring a single row by lookups.
-- One row per tree, class, mask of its `shapley_terms`, and combination of those bits that a training row has.
-- Reads: leaf_logits, shapley_terms. Parameters: leaf_count, tree_count.
SELECT
    ((cast(l.class_id AS BIGINT) * $tree_count + l.tree_id) * $leaf_count + m.mask) * $leaf_count
    + (l.leaf_index & m.mask) AS lookup_index,
    quantize(sum(l.row_count * l.logit) / sum(l.row_count)) AS mean_logit
FROM leaf_logits AS l
INNER JOIN (SELECT DISTINCT s.tree_id, s.mask FROM shapley_terms AS s) AS m ON l.tree_id = m.tree_id
WHERE l.row_count > 0
GROUP BY 1
