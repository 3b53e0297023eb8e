-- The metrics of each segment, and those of any positive class in it.
-- One row per segment that has a labelled row.
-- Reads: class_metrics, segments, summary. Parameters: positive_id.
WITH names AS (SELECT DISTINCT segment_id, segment FROM segments)

SELECT
    n.segment,
    round_count(s.n) AS row_count,
    s.accuracy,
    s.baseline_accuracy,
    s.balanced_accuracy,
    s.roc_auc,
    s.average_precision,
    s.log_loss,
    s.brier_score,
    p.true_positives / nullif(p.predicted, 0) AS precision,
    p.true_positives / nullif(p.actual, 0) AS recall,
    p.predicted_rate,
    p.actual / p.total_rows AS actual_rate,
    s.coverage,
    s.answered_accuracy
FROM summary AS s
INNER JOIN names AS n ON s.segment_id = n.segment_id
LEFT JOIN class_metrics AS p ON s.segment_id = p.segment_id AND p.class_id = $positive_id
ORDER BY s.segment_id
