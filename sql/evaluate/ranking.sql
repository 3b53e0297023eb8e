-- How well each class's probability ranks the rows. Rows tied at the edge of the top k count in proportion, so their
-- order does not matter.
-- One row per segment and class.
-- Reads: curves. Parameters: top.
WITH sized AS (
    SELECT *, least(coalesce(cast($top AS DOUBLE), unit * ceil(total_rows / unit / 10)), total_rows) AS k FROM curves
)

SELECT
    segment_id,
    class_id,
    sum((n - positives) * (true_positives - positives / 2))
    / nullif(min(total_positives * (total_rows - total_positives)), 0) AS roc_auc,
    sum(positives * true_positives / flagged) / nullif(min(total_positives), 0) AS average_precision,
    sum(n * probability) / min(total_rows) AS predicted_rate,
    sum(positives * log_loss(probability)) AS total_log_loss,
    sum(positives * pow(1 - probability, 2) + (n - positives) * pow(probability, 2)) AS squared_error,
    min(k) AS k,
    sum(positives / n * clamp(k - flagged + n, 0, n)) / min(k) AS precision_at_k,
    min(total_positives) AS total_positives,
    min(total_rows) AS all_rows
FROM sized
GROUP BY segment_id, class_id
