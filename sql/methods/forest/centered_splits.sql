-- Moves the threshold of an ordered attribute to the middle of the bins that are empty in the node. The training rows
-- keep their children, and a new row in the gap goes to the nearer one.
-- One row per node that splits.
-- Reads: bit_fields, node_rows, splits. Parameters: word_count.
WITH row_ordinals AS (
    SELECT m.node, m.target, s.high, sum_over(m.packed_bins__word & s.mask__word) AS bin_ordinal
    FROM node_rows AS m
    INNER JOIN splits AS s ON m.node = s.node
),

gaps AS (
    SELECT node, sum(target) AS row_count, min(CASE WHEN bin_ordinal > high THEN bin_ordinal - high END) AS gap
    FROM row_ordinals
    GROUP BY node
)

SELECT
    s.node,
    s.attribute_id,
    s.mask__word,
    s.low,
    s.high + CASE WHEN f.is_ordered THEN shift_right(g.gap, 1) ELSE 0 END AS high,
    g.row_count
FROM splits AS s
INNER JOIN gaps AS g ON s.node = g.node
INNER JOIN bit_fields AS f ON s.attribute_id = f.attribute_id
