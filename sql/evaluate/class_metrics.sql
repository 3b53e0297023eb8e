-- The sums from which the metrics follow. Segment 0 is there even with no rows.
-- One row per segment and class, or label that training never saw.
-- Reads: labels, outcomes, ranking, true_labels.
WITH pairs AS (
    SELECT segment_id, actual_id, predicted_id, sum(weight) AS n FROM outcomes
    GROUP BY segment_id, actual_id, predicted_id
),

marginals AS (
    SELECT
        segment_id, actual_id AS class_id, n AS actual, 0 AS predicted,
        n * indicator(actual_id = predicted_id) AS true_positives
    FROM pairs
    UNION ALL
    SELECT segment_id, predicted_id AS class_id, 0 AS actual, n AS predicted, 0 AS true_positives FROM pairs
),

counted AS (
    SELECT
        segment_id, class_id, sum(actual) AS actual, sum(predicted) AS predicted, sum(true_positives) AS true_positives
    FROM marginals
    GROUP BY segment_id, class_id
),

segments AS (
    SELECT segment_id FROM pairs
    UNION DISTINCT
    SELECT 0 AS segment_id
),

names AS (
    SELECT class_id, raw_value FROM labels
    UNION ALL
    SELECT class_id, min(raw_value) AS raw_value FROM true_labels
    WHERE class_id < 0
    GROUP BY class_id
)

SELECT
    s.segment_id,
    n.class_id,
    n.raw_value AS class,
    coalesce(c.actual, 0) AS actual,
    coalesce(c.predicted, 0) AS predicted,
    coalesce(c.true_positives, 0) AS true_positives,
    sum(c.actual) OVER (PARTITION BY s.segment_id) AS total_rows,
    r.roc_auc,
    r.average_precision,
    coalesce(r.predicted_rate, 0) AS predicted_rate,
    -- A label that training never saw had probability 0.
    coalesce(r.total_log_loss, c.actual * log_loss(0.0)) AS total_log_loss,
    coalesce(r.squared_error, c.actual) AS squared_error,
    r.k,
    r.precision_at_k
FROM segments AS s
CROSS JOIN names AS n
LEFT JOIN counted AS c ON s.segment_id = c.segment_id AND n.class_id = c.class_id
LEFT JOIN ranking AS r ON s.segment_id = r.segment_id AND n.class_id = r.class_id
