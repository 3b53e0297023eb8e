-- Each bin's outcomes of some splits, as the bits of a word. Bin 0 fails every split.
-- One row per word and bin.
-- Reads: all_splits, bin_orderings, feature_bins, series, splits. Parameters: word_count.
WITH masks AS (
    SELECT s.word_id, o.bin_index, bit_or(shift_left(1, s.bit_offset)) AS split_mask
    FROM splits AS s
    INNER JOIN all_splits AS a ON s.split_id = a.split_id
    INNER JOIN bin_orderings AS o ON a.attribute_id = o.attribute_id AND a.ordering_id = o.ordering_id
    WHERE o.ordinal BETWEEN a.min_ordinal AND a.max_ordinal
    GROUP BY s.word_id, o.bin_index
),

all_bins AS (
    SELECT bin_index FROM feature_bins
    UNION ALL
    SELECT 0 AS bin_index
)

SELECT w.n AS word_id, b.bin_index, coalesce(m.split_mask, 0) AS split_mask
FROM all_bins AS b
CROSS JOIN series AS w
LEFT JOIN masks AS m ON w.n = m.word_id AND b.bin_index = m.bin_index
WHERE w.n < $word_count
