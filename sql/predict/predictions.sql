-- The predicted class and its probability. A method's own columns, such as the match count, come from its class scores.
-- One row per input row.
-- Reads: class_scores, labels, predicted_classes. Parameters: extra_columns.
SELECT p.row_id, p.class_id, l.class, round_to_scale(s.probability, 1e12) AS confidence, $extra_columns
FROM predicted_classes AS p
INNER JOIN class_scores AS s ON p.row_id = s.row_id AND p.class_id = s.class_id
INNER JOIN labels AS l ON p.class_id = l.class_id
