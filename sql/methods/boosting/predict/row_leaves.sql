-- Each row's leaf in each tree: its outcomes of the tree's splits, as bits.
-- One row per input row and tree.
-- Reads: codes, feature_bins, series, split_masks. Parameters: leaf_count.
WITH words AS (
    SELECT c.row_id, m.word_id, bit_or(m.split_mask) AS packed_leaves
    FROM codes AS c
    LEFT JOIN feature_bins AS b ON c.value_id = b.value_id AND c.sub_bin = b.sub_bin
    INNER JOIN split_masks AS m ON coalesce(b.bin_index, 0) = m.bin_index
    GROUP BY c.row_id, m.word_id
)

SELECT
    w.row_id,
    w.word_id * $TREES_PER_WORD + t.n AS tree_id,
    cast(shift_right(w.packed_leaves, t.n * $MAX_TREE_DEPTH) & ($leaf_count - 1) AS INTEGER) AS leaf_index
FROM words AS w
CROSS JOIN series AS t
WHERE t.n < $TREES_PER_WORD
