-- What the trees add to each class: the top leaves one by one, and then the others by attribute.
-- One row per input row, line and output class.
-- Reads: leaf_conditions, other_contributions, top_logits. Parameters: tree_weight.
SELECT
    l.row_id, l.rank, 'conditions' AS part, l.class_id, 0 AS attribute_id, c.conditions, l.row_count,
    $tree_weight * l.logit AS contribution
FROM top_logits AS l
INNER JOIN leaf_conditions AS c ON l.tree_id = c.tree_id AND l.leaf_index = c.leaf_index
UNION ALL
SELECT
    row_id, 99 AS rank, 'other conditions' AS part, class_id, attribute_id, cast(NULL AS VARCHAR) AS conditions,
    cast(NULL AS BIGINT) AS row_count, contribution
FROM other_contributions
