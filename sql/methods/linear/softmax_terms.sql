-- The numerator and denominator of the softmax, and as `confidence` the row's highest probability. A class with no
-- coefficients has its intercept alone.
-- One row per input row and class in `coefficients`.
-- Reads: codes, coefficients, intercepts. Parameters: first_class_id, has_coefficients, is_binary.
WITH logits AS (
    SELECT c.row_id, v.class_id, sum(v.coefficient) AS logit
    FROM codes AS c
    INNER JOIN coefficients AS v ON coalesce(nullif(c.value_id, 0), -c.attribute_id) = v.value_id
    GROUP BY c.row_id, v.class_id
),

terms AS (
    SELECT s.row_id, s.class_id, exp_logit(p.intercept + s.logit) AS numerator
    FROM logits AS s
    INNER JOIN intercepts AS p ON s.class_id = p.class_id
),

constant_terms AS (
    SELECT coalesce(sum(exp_logit(intercept)), 0) AS total, coalesce(max(exp_logit(intercept)), 0) AS highest
    FROM intercepts
    WHERE class_id < $first_class_id OR (NOT $has_coefficients AND class_id > 1)
),

totals AS (
    SELECT
        t.*,
        c.total + CASE WHEN $is_binary THEN t.numerator ELSE sum(t.numerator) OVER by_row END AS denominator,
        greatest(c.highest, CASE WHEN $is_binary THEN t.numerator ELSE max(t.numerator) OVER by_row END) AS highest
    FROM terms AS t
    CROSS JOIN constant_terms AS c
    WINDOW by_row AS (PARTITION BY t.row_id)
)

SELECT row_id, class_id, numerator, denominator, round_to_scale(highest / denominator, 1e9) AS confidence FROM totals
