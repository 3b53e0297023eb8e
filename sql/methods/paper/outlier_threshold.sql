-- The default outlier threshold: the 1st percentile of the probes' winning average scores.
-- One row per fit.
-- Reads: query_scores.
WITH ranked AS (
    SELECT pattern_score, row_number() OVER (PARTITION BY query_id ORDER BY ranking_score DESC, class_id ASC) AS rank
    FROM query_scores
)

SELECT round_to_scale(percentile_disc(0.01) WITHIN GROUP (ORDER BY pattern_score), 1e12) AS outlier_threshold
FROM ranked
WHERE rank = 1
