-- Moves the rows of the split nodes down a level. Node n has the children 2n and 2n + 1. A child that is pure or too
-- small to split is a leaf, and its rows are dropped.
-- One row per row of `node_rows` whose new node can be split.
-- Reads: node_rows, splits. Parameters: is_weighted, min_leaf_rows, word_count.
WITH child_rows AS (
    SELECT
        get_child_node(m.node, sum_over(m.packed_bins__word & s.mask__word), s.low, s.high) AS node,
        m.class_id, m.n, m.target, m.packed_bins__word
    FROM node_rows AS m
    INNER JOIN splits AS s ON m.node = s.node
),

splittable AS (
    SELECT m.node FROM child_rows AS m
    GROUP BY m.node
    HAVING
        sum(m.n) >= 2 * $min_leaf_rows AND (
            min(m.class_id) < max(m.class_id)
            OR CASE WHEN $is_weighted THEN FALSE ELSE min(m.target) < max(m.target) END
        )
)

SELECT m.node, m.class_id, m.n, m.target, m.packed_bins__word
FROM child_rows AS m
INNER JOIN splittable AS o ON m.node = o.node
