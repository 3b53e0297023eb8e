-- What a leaf's splits on one attribute add to a class, given its other splits: its logit, less the mean logit of
-- the training rows whose leaves differ from it at most in that attribute. This includes interactions.
-- One row per leaf that has training rows, attribute of its tree, and class that some row targets.
-- Reads: leaf_logits, tree_splits. Parameters: leaf_count, tree_weight.
WITH masks AS (
    SELECT tree_id, attribute_id, $leaf_count - 1 - cast(sum(shift_left(1, depth)) AS INTEGER) AS other_splits
    FROM tree_splits
    GROUP BY tree_id, attribute_id
),

leaves AS (
    SELECT l.*, $tree_weight * l.logit AS weighted_logit, m.attribute_id, l.leaf_index & m.other_splits AS leaf_group
    FROM leaf_logits AS l
    INNER JOIN masks AS m ON l.tree_id = m.tree_id
),

means AS (
    SELECT tree_id, attribute_id, class_id, leaf_group, sum(row_count * weighted_logit) / sum(row_count) AS mean_logit
    FROM leaves
    GROUP BY tree_id, attribute_id, class_id, leaf_group
)

SELECT l.tree_id, l.leaf_index, l.class_id, l.attribute_id, quantize(l.weighted_logit - m.mean_logit) AS contribution
FROM leaves AS l
INNER JOIN means AS m
    ON l.tree_id = m.tree_id AND l.attribute_id = m.attribute_id AND l.class_id = m.class_id
WHERE l.leaf_group = m.leaf_group
