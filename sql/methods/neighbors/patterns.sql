-- The reference rows, with equal rows of one class counted together.
-- One row per pattern.
-- Reads: reference_rows. Parameters: is_weighted, word_count.
SELECT
    pattern_id, node, class_id, CASE WHEN $is_weighted THEN sum(frequency) ELSE count(*) END AS row_count,
    signature__word, packed_bins__word
FROM reference_rows
GROUP BY pattern_id, node, class_id, signature__word, packed_bins__word
