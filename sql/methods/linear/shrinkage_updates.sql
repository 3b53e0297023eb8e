-- Margins, with the update that shrinks the coefficients by a fifth.
-- One row per row of `margins`.
-- Reads: coefficients, intercepts, margins.
SELECT
    m.row_id, m.class_id, m.is_validation, m.target, m.weight, m.margin,
    (p.intercept - coalesce(v.coefficient, 0) - m.margin) / 5 AS margin_update
FROM margins AS m
INNER JOIN intercepts AS p ON m.class_id = p.class_id
LEFT JOIN coefficients AS v ON m.class_id = v.class_id AND v.value_id = 0
