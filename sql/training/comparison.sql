-- Means over the folds, with standard errors. A single split has the binomial error of its accuracy.
-- One row per method.
-- Reads: fold_metrics. Parameters: split.
WITH aggregated AS (
    SELECT
        method_index,
        method,
        metric,
        count(*) AS folds,
        avg(value) AS mean,
        stddev_samp(value) / sqrt(greatest(count(value), 1)) AS error,
        avg(fit_seconds) AS fit_seconds,
        avg(score_seconds) AS score_seconds
    FROM fold_metrics
    GROUP BY method_index, method, metric
)

SELECT
    method,
    min(folds) AS folds,
    min(mean) FILTER (WHERE metric = 'accuracy') AS accuracy,
    coalesce(
        min(error) FILTER (WHERE metric = 'accuracy'),
        sqrt(min(mean * (1 - mean)) FILTER (WHERE metric = 'accuracy') / min(mean) FILTER (WHERE metric = 'rows'))
    ) AS accuracy_se,
    min(mean) FILTER (WHERE metric = 'baseline_accuracy') AS baseline_accuracy,
    min(mean) FILTER (WHERE metric = 'balanced_accuracy') AS balanced_accuracy,
    min(mean) FILTER (WHERE metric = 'roc_auc') AS roc_auc,
    min(error) FILTER (WHERE metric = 'roc_auc') AS roc_auc_se,
    min(mean) FILTER (WHERE metric = 'average_precision') AS average_precision,
    min(mean) FILTER (WHERE metric = 'log_loss') AS log_loss,
    min(error) FILTER (WHERE metric = 'log_loss') AS log_loss_se,
    min(fit_seconds) AS fit_seconds,
    min(score_seconds) AS score_seconds,
    $split AS split
FROM aggregated
GROUP BY method_index, method
ORDER BY method_index
