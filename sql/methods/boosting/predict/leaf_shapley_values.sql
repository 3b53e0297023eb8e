-- Each attribute's part of a leaf's logit. A conditional mean is over the training rows whose leaves agree with that
-- leaf on the bits of `mask`. If there are none, it is the leaf's own logit.
-- One row per leaf and class in `target_leaves`, and attribute of its tree or 0.
-- Reads: leaf_logits, shapley_terms, target_leaves.
WITH means AS (
    SELECT
        l.tree_id, l.class_id, m.mask, l.leaf_index & m.mask AS leaf_group,
        quantize(sum(l.row_count * l.logit) / sum(l.row_count)) AS logit
    FROM leaf_logits AS l
    INNER JOIN (SELECT DISTINCT s.tree_id, s.mask FROM shapley_terms AS s) AS m ON l.tree_id = m.tree_id
    WHERE l.row_count > 0
    GROUP BY 1, 2, 3, 4
),

terms AS (
    SELECT l.*, s.attribute_id, s.mask, s.weight, l.leaf_index & s.mask AS leaf_group
    FROM (SELECT DISTINCT t.tree_id, t.leaf_index, t.class_id FROM target_leaves AS t) AS r
    INNER JOIN leaf_logits AS l ON r.tree_id = l.tree_id AND r.leaf_index = l.leaf_index AND r.class_id = l.class_id
    INNER JOIN shapley_terms AS s ON l.tree_id = s.tree_id
)

SELECT t.tree_id, t.leaf_index, t.class_id, t.attribute_id, sum(t.weight * coalesce(m.logit, t.logit)) AS contribution
FROM terms AS t
LEFT JOIN means AS m
    ON t.tree_id = m.tree_id AND t.class_id = m.class_id AND t.mask = m.mask AND t.leaf_group = m.leaf_group
GROUP BY t.tree_id, t.leaf_index, t.class_id, t.attribute_id
