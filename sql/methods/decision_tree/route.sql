-- Moves rows down one level. A row that has reached its leaf stays there.
-- One row per row of `routed`.
-- Reads: nodes, routed. Parameters: passthrough_columns, word_count.
SELECT
    $passthrough_columns,
    CASE
        WHEN n.node IS NULL THEN r.node
        ELSE get_child_node(r.node, sum_over(r.packed_bins__word & n.mask__word), n.low, n.high)
    END AS node,
    r.packed_bins__word
FROM routed AS r
LEFT JOIN nodes AS n ON r.node = n.node
