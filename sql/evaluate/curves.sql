-- For each class, the rows at each distinct probability, and what a threshold at that probability would flag. Counts
-- are weighted. `unit` is the step in which the top rows are counted: 1, or the smallest weight if that is less.
-- One row per segment, class and distinct probability.
-- Reads: class_scores, labels, outcomes.
WITH scored AS (
    SELECT
        o.segment_id,
        o.weight,
        l.class_id,
        round_to_scale(coalesce(s.probability, 0), 1e12) AS probability,
        indicator(o.actual_id = l.class_id) AS is_positive
    FROM outcomes AS o
    CROSS JOIN labels AS l
    LEFT JOIN class_scores AS s ON o.row_id = s.row_id AND l.class_id = s.class_id
),

counted AS (
    SELECT
        segment_id, class_id, probability, sum(weight) AS n, sum(weight * is_positive) AS positives,
        min(weight) AS min_weight
    FROM scored
    GROUP BY segment_id, class_id, probability
)

SELECT
    *,
    sum(n) OVER (PARTITION BY segment_id, class_id ORDER BY probability DESC) AS flagged,
    sum(positives) OVER (PARTITION BY segment_id, class_id ORDER BY probability DESC) AS true_positives,
    sum(n) OVER (PARTITION BY segment_id, class_id) AS total_rows,
    sum(positives) OVER (PARTITION BY segment_id, class_id) AS total_positives,
    least(min(min_weight) OVER (PARTITION BY segment_id, class_id), 1) AS unit
FROM counted
