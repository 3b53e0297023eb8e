-- A coefficient for every value, and for each attribute's unseen values, whose id is -attribute_id.
-- One row per value and class that has a logit.
-- Reads: bin_ordinals, class_counts, coefficients. Parameters: first_class_id.
SELECT b.value_id, k.class_id, quantize(coalesce(v.coefficient, 0)) AS coefficient
FROM bin_ordinals AS b
INNER JOIN class_counts AS k ON k.class_id >= $first_class_id
LEFT JOIN coefficients AS v ON b.value_id = v.value_id AND k.class_id = v.class_id
