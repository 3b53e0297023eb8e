-- Each bin's split masks, with a column per word.
-- One row per bin.
-- Reads: split_masks. Parameters: word_count.
SELECT bin_index AS lookup_index, bit_or(CASE WHEN word_id = $word_index THEN split_mask ELSE 0 END) AS split_mask__word
FROM split_masks
GROUP BY bin_index
