-- How many predictions have each confidence, and how many of them are correct. A row that a threshold flags keeps its
-- class under any minimum confidence, and so counts as certain.
-- One row per segment and distinct confidence.
-- Reads: class_scores, outcomes. Parameters: positive_id, threshold.
WITH row_confidences AS (
    SELECT
        o.segment_id,
        o.weight,
        CASE
            WHEN o.predicted_id = $positive_id AND cast($threshold AS DOUBLE) IS NOT NULL THEN 1.0
            ELSE round_to_scale(s.probability, 1e12)
        END AS confidence,
        indicator(o.actual_id = o.predicted_id) AS is_correct
    FROM outcomes AS o
    INNER JOIN class_scores AS s ON o.row_id = s.row_id AND o.predicted_id = s.class_id
)

SELECT segment_id, confidence, sum(weight) AS n, sum(weight * is_correct) AS correct
FROM row_confidences
GROUP BY segment_id, confidence
