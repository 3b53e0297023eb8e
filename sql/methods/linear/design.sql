-- The features, centered: every row has value 0, which here subtracts each feature's mean.
-- One row per value and feature.
-- Reads: features.
SELECT value_id, feature_id, x FROM features
UNION ALL
SELECT 0 AS value_id, feature_id, -sum(frequency * x) AS x FROM features
WHERE feature_id <> 0
GROUP BY feature_id
