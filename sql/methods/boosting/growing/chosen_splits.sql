-- The splits of a round's trees, and the bit that each has in a row's packed leaf indexes.
-- One row per tree and depth at which some split gained.
-- Reads: all_splits, candidates, gradient_scale, levels.
SELECT
    b.tree_id,
    b.depth,
    c.split_id,
    a.attribute_id,
    quantize(b.gain / 1024 / s.sampling_scale) AS gain,
    cast(b.tree_id // $TREES_PER_WORD AS INTEGER) AS word_id,
    b.tree_id % $TREES_PER_WORD * $MAX_TREE_DEPTH + b.depth AS bit_offset
FROM levels AS b
INNER JOIN candidates AS c ON b.tree_id = c.tree_id AND b.bit_offset = c.bit_offset
INNER JOIN all_splits AS a ON c.split_id = a.split_id
CROSS JOIN gradient_scale AS s
