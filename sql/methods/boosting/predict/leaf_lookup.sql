-- The packed leaf values, tree after tree. Padding comes first, so that each tree starts at a multiple of
-- `leaf_count`. A leaf's array index then takes an OR, which is faster than a sum.
-- One row per tree and leaf, or element of padding.
-- Reads: leaf_values. Parameters: leaf_count, word_count.
SELECT (tree_id + 1) * $leaf_count + leaf_index AS lookup_index, scores__word FROM leaf_values
UNION ALL
SELECT leaf_index AS lookup_index, scores__word FROM leaf_values
WHERE tree_id = 0 AND leaf_index > 0
