-- The metrics of all classes together. They follow scikit-learn: AUC is the mean of one class against the rest, and
-- Brier is halved for two classes. Average precision is the positive class's, or else the mean of all.
-- One row per segment.
-- Reads: class_metrics, confidences. Parameters: min_confidence, positive_id.
WITH overall AS (
    SELECT
        segment_id,
        coalesce(min(total_rows), 0) AS n,
        sum(true_positives) / min(total_rows) AS accuracy,
        sum(actual * indicator(class_id = 1)) / min(total_rows) AS baseline_accuracy,
        avg(true_positives / nullif(actual, 0)) AS balanced_accuracy,
        avg(roc_auc) AS roc_auc,
        avg(average_precision) FILTER (WHERE $positive_id IN (0, class_id)) AS average_precision,
        sum(total_log_loss) / min(total_rows) AS log_loss,
        sum(squared_error) / min(total_rows) / CASE WHEN count(*) = 2 THEN 2 ELSE 1 END AS brier_score
    FROM class_metrics
    GROUP BY segment_id
),

confident AS (
    SELECT
        segment_id,
        sum(n * indicator(confidence >= cast($min_confidence AS DOUBLE))) AS answered,
        sum(correct * indicator(confidence >= cast($min_confidence AS DOUBLE))) AS correct
    FROM confidences
    WHERE cast($min_confidence AS DOUBLE) IS NOT NULL
    GROUP BY segment_id
)

SELECT o.*, s.answered / o.n AS coverage, s.correct / nullif(s.answered, 0) AS answered_accuracy
FROM overall AS o
LEFT JOIN confident AS s ON o.segment_id = s.segment_id
