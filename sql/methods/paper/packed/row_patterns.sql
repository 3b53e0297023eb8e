-- The pattern that each training row belongs to.
-- One row per training row.
-- Reads: packed_rows, patterns, shuffle. Parameters: is_weighted, word_count.
SELECT
    r.row_id, d.shuffle_rank, p.pattern_id, CASE WHEN $is_weighted THEN d.frequency ELSE 1 END AS frequency,
    r.codes__word
FROM packed_rows AS r
INNER JOIN shuffle AS d ON r.row_id = d.row_id
INNER JOIN patterns AS p ON d.class_id = p.class_id AND all_over(r.codes__word = p.codes__word)
