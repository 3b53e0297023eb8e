-- The class probabilities at every node, from the leaves below it. A node's ancestors are the prefixes of its bits.
-- One row per node and class.
-- Reads: leaves, series. Parameters: depth, first_root.
WITH heights AS (
    SELECT n FROM series
    WHERE n <= $depth
),

node_counts AS (
    SELECT shift_right(l.node, h.n) AS node, l.class_id, sum(l.row_count) AS row_count
    FROM leaves AS l
    CROSS JOIN heights AS h
    WHERE shift_right(l.node, h.n) >= $first_root
    GROUP BY 1, 2
)

SELECT node, class_id, quantize_fine(row_count / sum(row_count) OVER (PARTITION BY node)) AS probability
FROM node_counts
