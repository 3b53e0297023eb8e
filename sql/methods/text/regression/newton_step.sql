-- The Newton step size along the direction, and the first and second derivatives of the L2 term along it.
-- One row per iteration.
-- Reads: directions, margin_updates. Parameters: is_refit, l2_regularization, output_count.
WITH row_hessians AS (
    SELECT
        min(weight) AS weight,
        sum(sum_over(probability__output * update__output * update__output))
        - pow(sum(sum_over(probability__output * update__output)), 2) AS hessian
    FROM margin_updates
    WHERE $is_refit OR NOT is_validation
    GROUP BY row_id
),

derivatives AS (
    SELECT
        sum(quantize(sum_over(residual__output * direction__output))) AS slope,
        $l2_regularization * sum(quantize(sum_over(coefficient__output * direction__output))) AS l2_slope,
        $l2_regularization * sum(quantize(sum_over(direction__output * direction__output))) AS l2_hessian
    FROM directions
)

SELECT
    quantize(d.slope / (d.l2_hessian + (SELECT sum(quantize(r.weight * r.hessian)) FROM row_hessians AS r) + 1e-6))
        AS newton_step,
    d.l2_slope,
    d.l2_hessian
FROM derivatives AS d
