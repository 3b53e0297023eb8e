-- The coefficients times `weight`, plus the updates of a later regression.
-- One row per value and class that has a logit.
-- Reads: coefficients, updates. Parameters: weight.
SELECT v.value_id, v.class_id, quantize($weight * v.coefficient) + coalesce(u.logit, 0) AS coefficient
FROM coefficients AS v
LEFT JOIN updates AS u ON v.value_id = u.value_id AND v.class_id = u.class_id
