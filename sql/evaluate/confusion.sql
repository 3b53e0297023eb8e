-- The confusion matrix, as a long table.
-- One row per actual and predicted class that occur together.
-- Reads: labels, outcomes, true_labels.
WITH unseen_labels AS (
    SELECT class_id, min(raw_value) AS raw_value FROM true_labels
    WHERE class_id < 0
    GROUP BY class_id
),

counted AS (
    SELECT actual_id, predicted_id, round_count(sum(weight)) AS row_count FROM outcomes
    GROUP BY actual_id, predicted_id
)

SELECT a.class AS actual, p.class AS predicted, c.row_count, s.raw_value AS unseen_label
FROM counted AS c
INNER JOIN labels AS p ON c.predicted_id = p.class_id
LEFT JOIN labels AS a ON c.actual_id = a.class_id
LEFT JOIN unseen_labels AS s ON c.actual_id = s.class_id
ORDER BY a.class_id, s.raw_value, p.class_id
