-- Two models' metrics on the same rows, and how many predictions differ. One metric decides between them: average
-- precision for a rare class, whose ranking accuracy ignores, AUC for two common classes, and otherwise accuracy.
-- One row per metric.
-- Reads: labels, margins, metrics, other_metrics, other_outcomes, outcomes. Parameters: positive_id.
WITH paired_outcomes AS (
    SELECT
        a.actual_id,
        sum(a.weight) AS n,
        sum(a.weight * indicator(a.predicted_id <> b.predicted_id)) AS changed,
        sum(a.weight * indicator(a.predicted_id = a.actual_id AND b.predicted_id <> a.actual_id)) AS won,
        sum(a.weight * indicator(a.predicted_id <> a.actual_id AND b.predicted_id = a.actual_id)) AS lost
    FROM outcomes AS a
    INNER JOIN other_outcomes AS b ON a.row_id = b.row_id
    GROUP BY a.actual_id
),

totals AS (
    SELECT
        cast(coalesce(sum(n), 0) AS DOUBLE) AS n,
        cast(sum(changed) AS DOUBLE) AS changed,
        cast(sum(won) AS DOUBLE) AS won,
        cast(sum(lost) AS DOUBLE) AS lost,
        CASE
            WHEN count(*) < 2 THEN ''
            WHEN $positive_id > 0 AND (count(*) > 2 OR 5 * sum(n * indicator(actual_id = $positive_id)) < sum(n))
                THEN 'average_precision'
            WHEN $positive_id > 0 THEN 'roc_auc'
            WHEN 5 * max(n) > 4 * sum(n) THEN 'average_precision'
            ELSE 'accuracy'
        END AS measure
    FROM paired_outcomes
),

metric_list AS (
    SELECT m.* FROM (
        VALUES
            (1, 'accuracy', 1), (2, 'balanced_accuracy', 1), (3, 'roc_auc', 1), (4, 'average_precision', 1),
            (5, 'log_loss', -1), (6, 'brier_score', -1), (7, 'precision', 1), (8, 'recall', 1)
    ) AS m (metric_index, metric, direction)
),

compared AS (
    SELECT
        s.metric_index, s.metric, s.direction, a.value, b.value AS against,
        round_to_scale(a.value - b.value, 1e12) AS difference
    FROM metric_list AS s
    INNER JOIN metrics AS a ON s.metric = a.metric
    INNER JOIN other_metrics AS b ON s.metric = b.metric AND a.class IS NOT DISTINCT FROM b.class
    LEFT JOIN labels AS l ON a.class = l.raw_value
    WHERE (s.metric_index <= 6 AND a.class IS NULL) OR (s.metric_index > 6 AND l.class_id = $positive_id)
),

combined AS (
    SELECT metric_index, metric, direction, value, against, difference FROM compared
    UNION ALL
    SELECT
        m.metric_index,
        m.metric,
        0 AS direction,
        CASE m.metric WHEN 'rows' THEN t.n WHEN 'changed_answers' THEN t.changed ELSE t.won END AS value,
        CASE m.metric WHEN 'rows' THEN t.n WHEN 'changed_answers' THEN t.changed ELSE t.lost END AS against,
        CASE WHEN m.metric = 'right_alone' THEN t.won - t.lost END AS difference
    FROM totals AS t
    CROSS JOIN (VALUES (9, 'rows'), (10, 'changed_answers'), (11, 'right_alone')) AS m (metric_index, metric)
)

SELECT
    c.metric,
    c.value,
    c.against,
    c.difference,
    c.difference - m.margin AS low,
    c.difference + m.margin AS high,
    CASE
        WHEN c.direction = 0 OR c.difference IS NULL THEN NULL
        WHEN c.difference = 0 THEN 'same'
        WHEN c.direction * c.difference > m.margin THEN 'better'
        WHEN c.direction * c.difference < -m.margin THEN 'worse'
        ELSE 'unclear'
    END AS verdict,
    c.metric = t.measure AND c.difference IS NOT NULL AS decides
FROM combined AS c
CROSS JOIN totals AS t
LEFT JOIN margins AS m ON c.metric = m.metric
ORDER BY c.metric_index
