-- Attributes that leak the target: predicting each row from the other rows with its value removes nearly all the errors
-- of the majority-class baseline.
-- One row per such attribute.
-- Reads: class_counts, counts, kinds.
WITH by_value AS (
    SELECT attribute_id, CASE WHEN max(row_count) > 1 THEN max(row_count) ELSE 0 END AS correct_rows
    FROM counts
    GROUP BY attribute_id, value_id
),

totals AS (
    SELECT sum(row_count) AS n, max(row_count) AS majority_rows FROM class_counts
)

SELECT k.attribute, sum(v.correct_rows) / min(t.n) AS accuracy
FROM by_value AS v
INNER JOIN kinds AS k ON v.attribute_id = k.attribute_id
CROSS JOIN totals AS t
GROUP BY k.attribute
HAVING min(t.n) - sum(v.correct_rows) <= 0.05 * min(t.n - t.majority_rows)
ORDER BY k.attribute
