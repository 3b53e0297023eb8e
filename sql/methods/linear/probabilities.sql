-- The linear model's probabilities, before class weights.
-- One row per input row and class.
-- Reads: intercepts, softmax_terms. Parameters: first_class_id, has_coefficients.
SELECT
    t.row_id, p.class_id, p.log_class_weight,
    greatest(CASE WHEN p.class_id = t.class_id THEN t.numerator ELSE exp_logit(p.intercept) END / t.denominator, 1e-12)
        AS probability
FROM softmax_terms AS t
INNER JOIN intercepts AS p
    ON t.class_id = CASE WHEN $has_coefficients THEN greatest(p.class_id, $first_class_id) ELSE 1 END
