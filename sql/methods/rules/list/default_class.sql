-- The class of a row that no rule matches: the majority class of such training rows.
-- One row per fit.
-- Reads: class_counts, unmatched. Parameters: word_count.
SELECT k.class_id AS default_class_id
FROM class_counts AS k
LEFT JOIN unmatched AS u ON k.class_id = u.class_id
GROUP BY k.class_id
ORDER BY coalesce(sum(u.rows_per_bit * sum_over(popcount(u.bits__word))), 0) DESC, k.class_id ASC
LIMIT 1
