-- The bin ordinals of a row's values, packed into words. An unseen value has ordinal 0.
-- One row per encoded row.
-- Reads: codes, value_bins. Parameters: word_count.
SELECT c.row_id, coalesce(bit_or(v.packed_bins__word), 0) AS packed_bins__word
FROM codes AS c
LEFT JOIN value_bins AS v ON c.value_id = v.value_id
GROUP BY c.row_id
