-- Every class's probability. A class that the method omitted gets 0.
-- One row per input row and class.
-- Reads: class_scores, labels, predicted_classes. Parameters: extra_columns.
SELECT p.row_id, l.class, round_to_scale(coalesce(s.probability, 0), 1e12) AS probability, $extra_columns
FROM predicted_classes AS p
CROSS JOIN labels AS l
LEFT JOIN class_scores AS s ON p.row_id = s.row_id AND l.class_id = s.class_id
ORDER BY p.row_id, l.class_id
