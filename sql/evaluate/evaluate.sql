-- The metrics as a long table: those of the whole table, with no class, then each class's.
-- One row per metric and class.
-- Reads: class_metrics, summary. Parameters: positive_id.
WITH overall AS (
    SELECT
        m.metric_index,
        m.metric,
        CASE m.metric
            WHEN 'rows' THEN o.n
            WHEN 'accuracy' THEN o.accuracy
            WHEN 'baseline_accuracy' THEN o.baseline_accuracy
            WHEN 'balanced_accuracy' THEN o.balanced_accuracy
            WHEN 'roc_auc' THEN o.roc_auc
            WHEN 'average_precision' THEN o.average_precision
            WHEN 'log_loss' THEN o.log_loss
            WHEN 'brier_score' THEN o.brier_score
            WHEN 'coverage' THEN o.coverage
            ELSE o.answered_accuracy
        END AS value
    FROM summary AS o
    CROSS JOIN (
        VALUES
            (1, 'rows'), (2, 'accuracy'), (3, 'baseline_accuracy'), (4, 'balanced_accuracy'), (5, 'roc_auc'),
            (6, 'average_precision'), (7, 'log_loss'), (8, 'brier_score'), (9, 'coverage'), (10, 'answered_accuracy')
    ) AS m (metric_index, metric)
    WHERE m.metric_index <= 8 OR o.coverage IS NOT NULL
),

per_class AS (
    SELECT
        c.class_id,
        c.class,
        m.metric_index,
        m.metric,
        CASE m.metric
            WHEN 'support' THEN c.actual
            WHEN 'precision' THEN coalesce(c.true_positives / nullif(c.predicted, 0), 0)
            WHEN 'recall' THEN coalesce(c.true_positives / nullif(c.actual, 0), 0)
            WHEN 'f1' THEN coalesce(2 * c.true_positives / nullif(c.actual + c.predicted, 0), 0)
            WHEN 'class_auc' THEN c.roc_auc
            WHEN 'predicted_rate' THEN c.predicted_rate
            WHEN 'actual_rate' THEN c.actual / c.total_rows
            WHEN 'average_precision' THEN c.average_precision
            WHEN 'k' THEN c.k
            WHEN 'precision_at_k' THEN c.precision_at_k
            ELSE c.precision_at_k * c.total_rows / nullif(c.actual, 0)
        END AS value
    FROM class_metrics AS c
    CROSS JOIN (
        VALUES
            (1, 'support'), (2, 'precision'), (3, 'recall'), (4, 'f1'), (5, 'class_auc'), (6, 'predicted_rate'),
            (7, 'actual_rate'), (8, 'average_precision'), (9, 'k'), (10, 'precision_at_k'), (11, 'lift_at_k')
    ) AS m (metric_index, metric)
    WHERE m.metric_index <= 8 OR c.class_id = $positive_id
),

combined AS (
    SELECT 0 AS section, metric_index, metric, cast(NULL AS VARCHAR) AS class, value FROM overall
    UNION ALL
    SELECT
        CASE WHEN class_id > 0 THEN class_id ELSE $CLASS_SPAN - class_id END AS section,
        metric_index, metric, class, value
    FROM per_class
)

SELECT metric, class, value
FROM combined
ORDER BY section, metric_index
