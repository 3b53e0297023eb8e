-- The sampled rows of each class in each cluster.
-- One row per cluster and class.
-- Reads: assignments, shuffle. Parameters: is_weighted.
SELECT a.cluster_id, s.class_id, CASE WHEN $is_weighted THEN sum(s.frequency) ELSE count(*) END AS row_count
FROM assignments AS a
INNER JOIN shuffle AS s ON a.row_id = s.row_id
GROUP BY a.cluster_id, s.class_id
