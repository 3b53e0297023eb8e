-- The point of the positive class's curve that has the lowest cost, or the highest recall at the minimum precision, or
-- the highest precision at the minimum recall. If no point reaches the minimum, it is the nearest. A threshold is above
-- 0 and at most 1, so it cannot flag a probability of 0, and always flags one of 1.
-- One row per evaluation that has a labelled row.
-- Reads: curves. Parameters: cost_fn, cost_fp, min_precision, min_recall, positive_id.
WITH points AS (
    SELECT probability, flagged, true_positives, total_positives FROM curves
    WHERE class_id = $positive_id
),

with_none_flagged AS (
    SELECT * FROM points
    UNION ALL
    SELECT 1.0 AS probability, 0 AS flagged, 0 AS true_positives, min(total_positives) AS total_positives
    FROM points
    HAVING max(probability) < 1
),

candidates AS (
    SELECT
        *,
        coalesce(lead(probability) OVER (ORDER BY flagged), 0) AS next_probability,
        coalesce(true_positives / nullif(flagged, 0), 0) AS point_precision,
        coalesce(true_positives / nullif(total_positives, 0), 0) AS point_recall,
        cast($cost_fp AS DOUBLE) * (flagged - true_positives)
        + cast($cost_fn AS DOUBLE) * (total_positives - true_positives) AS cost
    FROM with_none_flagged
),

evaluated AS (
    SELECT
        *,
        round_to_scale(greatest(
            coalesce(cast($min_precision AS DOUBLE) - point_precision, cast($min_recall AS DOUBLE) - point_recall, 0),
            0
        ), 1e12) AS shortfall,
        CASE
            WHEN cost IS NOT NULL
                THEN -round_to_scale(cost / (cast($cost_fp AS DOUBLE) + cast($cost_fn AS DOUBLE)), 1e9)
            WHEN cast($min_precision AS DOUBLE) IS NOT NULL THEN point_recall
            ELSE point_precision
        END AS ranking_score
    FROM candidates
    WHERE probability > 0
)

SELECT * FROM evaluated
ORDER BY shortfall ASC, ranking_score DESC, true_positives * indicator(cost IS NULL) DESC, flagged ASC
LIMIT 1
