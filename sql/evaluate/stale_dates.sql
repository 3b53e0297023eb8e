-- The dates that the model relies on, and that have moved past their training range. The model treats all later dates
-- alike. A date with under 15% of the importance may move on without harm.
-- One row per such attribute.
-- Reads: importances, kinds, value_counts.
WITH fractions AS (
    SELECT attribute_id, sum(row_count * is_after_range) / sum(row_count) AS share FROM value_counts
    GROUP BY attribute_id
)

SELECT k.attribute_id, k.attribute, f.share
FROM fractions AS f
INNER JOIN kinds AS k ON f.attribute_id = k.attribute_id
INNER JOIN importances AS i ON f.attribute_id = i.attribute_id
WHERE
    f.share >= 0.25 AND k.minimum < k.maximum
    AND i.raw_importance > (SELECT 0.15 * sum(t.raw_importance) FROM importances AS t)
