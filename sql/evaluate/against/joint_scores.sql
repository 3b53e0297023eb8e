-- The other model's scores, under the ids of the joint classes.
-- One row per input row and class of the other model.
-- Reads: matched_classes, other_scores. Parameters: class_count.
WITH renumbered AS (
    SELECT raw_value, CASE WHEN class_id < 0 THEN $class_count - class_id ELSE class_id END AS class_id
    FROM matched_classes
)

SELECT s.row_id, r.class_id, sum(s.probability) AS probability, bool_or(s.is_predicted) AS is_predicted
FROM other_scores AS s
INNER JOIN renumbered AS r ON as_text(s.class) = r.raw_value
GROUP BY s.row_id, r.class_id
