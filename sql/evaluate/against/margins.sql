-- Half the 95% confidence interval of each metric's difference between two models on the same rows. The variance is
-- cluster-robust: the rows of a group are one cluster, and a row with no group is its own. Where few clusters account
-- for the difference, the interval widens as Student's t does.
-- One row per metric.
-- Reads: fields, influences, other_influences. Parameters: group_name.
WITH clusters AS (
    SELECT row_id, CASE WHEN name IS NULL THEN row_id ELSE min(row_id) OVER (PARTITION BY name) END AS cluster_id
    FROM (SELECT row_id, nullif(as_text($group_name), '') AS name FROM fields) AS named
),

signed AS (
    SELECT row_id, metric, influence FROM influences
    UNION ALL
    SELECT row_id, metric, -influence AS influence FROM other_influences
),

paired AS (
    SELECT s.metric, round_to_scale(sum(s.influence), 1e15) AS influence
    FROM signed AS s
    INNER JOIN clusters AS c ON s.row_id = c.row_id
    GROUP BY s.metric, c.cluster_id
),

variances AS (
    SELECT
        metric,
        sum(pow(influence, 2)) * count(*) / nullif(count(*) - 1, 0) AS variance,
        pow(sum(pow(influence, 2)), 2) / greatest(sum(pow(influence, 4)), 1e-100) AS effective_clusters
    FROM paired
    GROUP BY metric
)

SELECT metric, sqrt(variance) * (1.96 + 2.5 / greatest(effective_clusters - 1.5, 0.25)) AS margin
FROM variances
