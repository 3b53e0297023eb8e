-- The validation accuracy, the majority-class baseline, and a 95% interval. That is Wilson's, which holds on few rows
-- and near 100%, for the effective sample size of the clusters. That is at most Kish's, of the rows' weights.
-- One row per fit.
-- Reads: outcomes. Parameters: is_by_time.
WITH clusters AS (
    SELECT
        count(*) AS row_count,
        sum(weight) AS n,
        sum(weight * weight) AS squared_weights,
        sum(weight * indicator(predicted_id = actual_id)) AS correct_rows,
        sum(weight * indicator(actual_id = 1)) AS majority_rows,
        sum(sum(weight * indicator(predicted_id = actual_id))) OVER () / sum(sum(weight)) OVER () AS accuracy
    FROM outcomes
    GROUP BY cluster_id
),

totals AS (
    SELECT
        sum(row_count) AS row_count,
        sum(n) * sum(n) / sum(squared_weights) AS n,
        count(*) AS cluster_count,
        min(accuracy) AS p,
        sum(majority_rows) / sum(n) AS baseline,
        sum(pow(correct_rows - accuracy * n, 2)) / pow(sum(n), 2) * count(*) / greatest(count(*) - 1, 1) AS variance
    FROM clusters
),

sized AS (
    SELECT
        *,
        CASE
            WHEN cluster_count = row_count OR (variance < 1e-18 AND $is_by_time) THEN n
            WHEN variance < 1e-18 THEN least(cluster_count, n)
            ELSE least(p * (1 - p) / variance, n)
        END AS n_eff,
        -- Close to Student's t.
        1.96 + 2.5 / greatest(least(cluster_count, n) - 1.5, 0.25) AS z
    FROM totals
)

SELECT
    cast(coalesce(row_count, 0) AS BIGINT) AS estimate_rows,
    round_to_scale(n_eff, 1e6) AS independent_rows,
    p AS estimated_accuracy,
    round_to_scale((p * n_eff + z * z / 2 - z * sqrt(p * (1 - p) * n_eff + z * z / 4)) / (n_eff + z * z), 1e9)
        AS estimate_low,
    round_to_scale((p * n_eff + z * z / 2 + z * sqrt(p * (1 - p) * n_eff + z * z / 4)) / (n_eff + z * z), 1e9)
        AS estimate_high,
    baseline AS baseline_accuracy
FROM sized
