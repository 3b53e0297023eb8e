-- How much each row moves each metric: the metric's derivative by the row's weight, times that weight. The squares
-- add up to the metric's variance. For a mean that is the usual formula, and for AUC it is DeLong's.
-- One row per labelled row and metric.
-- Reads: class_metrics, class_scores, curves, labels, outcomes. Parameters: positive_id.
WITH classes AS (
    SELECT
        *,
        count(*) OVER () AS class_count,
        count(roc_auc) OVER () AS auc_count,
        sum(indicator(actual > 0)) OVER () AS present_count,
        sum(indicator(average_precision IS NOT NULL AND $positive_id IN (0, class_id))) OVER () AS precision_count
    FROM class_metrics
),

points AS (
    SELECT
        class_id,
        probability,
        true_positives / flagged AS point_precision,
        1 - (flagged - true_positives - (n - positives) / 2) / nullif(total_rows - total_positives, 0)
            AS negatives_below,
        (true_positives - positives / 2) / nullif(total_positives, 0) AS positives_above,
        -- A row is among those flagged at every lower point, and so moves the precision of each.
        sum(positives / flagged) OVER (PARTITION BY class_id ORDER BY probability) AS precision_gain,
        sum(positives * true_positives / flagged / flagged) OVER (PARTITION BY class_id ORDER BY probability)
            AS precision_loss
    FROM curves
),

scored AS (
    SELECT
        o.row_id,
        o.weight,
        l.class_id,
        round_to_scale(coalesce(s.probability, 0), 1e12) AS probability,
        indicator(o.actual_id = l.class_id) AS is_actual,
        indicator(o.predicted_id = l.class_id) AS is_predicted
    FROM outcomes AS o
    CROSS JOIN labels AS l
    LEFT JOIN class_scores AS s ON o.row_id = s.row_id AND l.class_id = s.class_id
),

terms AS (
    SELECT
        s.row_id,
        min(s.weight) AS weight,
        sum(s.is_actual * s.is_predicted / c.total_rows) AS accuracy,
        sum(
            s.is_actual * (s.is_predicted - c.true_positives / nullif(c.actual, 0))
            / nullif(c.actual, 0) / c.present_count
        ) AS balanced_accuracy,
        sum(
            CASE
                WHEN s.is_actual = 1 THEN (p.negatives_below - c.roc_auc) / c.actual
                ELSE (p.positives_above - c.roc_auc) / (c.total_rows - c.actual)
            END / c.auc_count
        ) AS roc_auc,
        sum(
            indicator($positive_id IN (0, s.class_id))
            * (s.is_actual * (p.point_precision - c.average_precision + p.precision_gain) - p.precision_loss)
            / c.actual / nullif(c.precision_count, 0)
        ) AS average_precision,
        sum(s.is_actual * log_loss(s.probability) / c.total_rows) AS log_loss,
        sum(pow(s.is_actual - s.probability, 2) / c.total_rows / (1 + indicator(c.class_count = 2))) AS brier_score,
        sum(
            indicator(s.class_id = $positive_id) * s.is_predicted
            * (s.is_actual - c.true_positives / nullif(c.predicted, 0)) / nullif(c.predicted, 0)
        ) AS positive_precision,
        sum(
            indicator(s.class_id = $positive_id) * s.is_actual
            * (s.is_predicted - c.true_positives / nullif(c.actual, 0)) / nullif(c.actual, 0)
        ) AS positive_recall
    FROM scored AS s
    INNER JOIN points AS p ON s.class_id = p.class_id AND s.probability = p.probability
    INNER JOIN classes AS c ON s.class_id = c.class_id
    GROUP BY s.row_id
),

means AS (
    SELECT
        sum(weight * accuracy) / sum(weight) AS accuracy,
        sum(weight * log_loss) / sum(weight) AS log_loss,
        sum(weight * brier_score) / sum(weight) AS brier_score
    FROM terms
)

SELECT
    t.row_id,
    m.metric,
    t.weight * coalesce(CASE m.metric
        WHEN 'accuracy' THEN t.accuracy - c.accuracy
        WHEN 'balanced_accuracy' THEN t.balanced_accuracy
        WHEN 'roc_auc' THEN t.roc_auc
        WHEN 'average_precision' THEN t.average_precision
        WHEN 'log_loss' THEN t.log_loss - c.log_loss
        WHEN 'brier_score' THEN t.brier_score - c.brier_score
        WHEN 'precision' THEN t.positive_precision
        ELSE t.positive_recall
    END, 0) AS influence
FROM terms AS t
CROSS JOIN means AS c
CROSS JOIN (
    VALUES
        ('accuracy'), ('balanced_accuracy'), ('roc_auc'), ('average_precision'), ('log_loss'), ('brier_score'),
        ('precision'), ('recall')
) AS m (metric)
