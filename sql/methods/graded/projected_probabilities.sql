-- The softmax of a wide row's logits. With no vote, a row has no match count or pattern score.
-- One row per input row.
-- Reads: logits. Parameters: class_count, passthrough_columns.
WITH terms AS (
    SELECT $passthrough_columns, is_outlier, exp_logit(logit__class) AS numerator__class FROM logits
),

totals AS (
    SELECT *, sum_over(numerator__class) AS denominator FROM terms
)

SELECT
    $passthrough_columns, smooth_probability(numerator__class / denominator, $class_count) AS probability__class,
    cast(NULL AS INTEGER) AS match_count, cast(NULL AS DOUBLE) AS pattern_score, is_outlier
FROM totals
