-- The terms of each logit: the intercept with the class weight, and a coefficient per value.
-- One row per input row, class and term.
-- Reads: coefficients, intercepts, row_values. Parameters: has_coefficients.
SELECT
    r.row_id, 0 AS rank, 'base' AS part, p.class_id, 0 AS attribute_id, p.intercept + p.log_class_weight AS contribution
FROM (SELECT DISTINCT row_id FROM row_values) AS r
CROSS JOIN intercepts AS p
UNION ALL
SELECT r.row_id, 1 AS rank, 'value' AS part, v.class_id, r.attribute_id, v.coefficient AS contribution
FROM row_values AS r
INNER JOIN coefficients AS v ON coalesce(nullif(r.value_id, 0), -r.attribute_id) = v.value_id
WHERE $has_coefficients
