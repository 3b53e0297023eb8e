-- Each step down a tree changes the class probabilities, and the change is attributed to the split's attribute. With
-- the probabilities at the roots (attribute 0), the contributions to a class sum to its probability.
-- One row per input row, class and attribute.
-- Reads: node_probabilities, nodes, routed, series. Parameters: depth, first_root, tree_count.
WITH heights AS (
    SELECT n FROM series
    WHERE n <= $depth
),

visits AS (
    SELECT r.row_id, shift_right(r.node, h.n) AS node
    FROM routed AS r
    CROSS JOIN heights AS h
    WHERE shift_right(r.node, h.n) >= $first_root
),

changes AS (
    SELECT s.node, s.class_id, coalesce(parent.attribute_id, 0) AS attribute_id, s.probability
    FROM node_probabilities AS s
    LEFT JOIN nodes AS parent ON shift_right(s.node, 1) = parent.node
    UNION ALL
    SELECT s.node, s.class_id, own.attribute_id, -s.probability AS probability
    FROM node_probabilities AS s
    INNER JOIN nodes AS own ON s.node = own.node
)

SELECT v.row_id, c.class_id, c.attribute_id, sum(c.probability) / $tree_count AS contribution
FROM visits AS v
INNER JOIN changes AS c ON v.node = c.node
GROUP BY v.row_id, c.class_id, c.attribute_id
