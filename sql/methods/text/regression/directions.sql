-- Takes the pending step, and finds the next Polak-Ribiere direction. `residual` is the negative gradient of the
-- regularized loss. This is methods/linear with a column per class, which sums many classes far faster. Every sum is of
-- quantized numbers, and so is exact in any order.
-- One row per feature and class group.
-- Reads: directions, features, probabilities. Parameters: is_refit, l2_regularization, output_count, step_size.
WITH row_gradients AS (
    SELECT
        row_id, class_group,
        quantize(weight * (indicator(target_index = $output_index) - probability__output)) AS negative_gradient__output
    FROM probabilities
    WHERE $is_refit OR NOT is_validation
),

gradient_sums AS (
    SELECT f.feature_id, g.class_group, sum(f.x * g.negative_gradient__output) AS gradient_sum__output
    FROM features AS f
    INNER JOIN row_gradients AS g ON f.row_id = g.row_id
    GROUP BY f.feature_id, g.class_group
),

stepped AS (
    SELECT
        d.feature_id, d.class_group, d.preconditioner, d.direction__output, d.residual__output AS previous__output,
        d.coefficient__output + $step_size * d.direction__output AS coefficient__output,
        coalesce(g.gradient_sum__output, 0)
        - $l2_regularization * (d.coefficient__output + $step_size * d.direction__output) AS residual__output
    FROM directions AS d
    LEFT JOIN gradient_sums AS g ON d.feature_id = g.feature_id AND d.class_group = g.class_group
),

momentum AS (
    SELECT
        greatest(
            sum(quantize_fine(preconditioner * sum_over(residual__output * (residual__output - previous__output)))), 0
        ) / nullif(sum(quantize_fine(preconditioner * sum_over(previous__output * previous__output))), 0) AS beta
    FROM stepped
)

SELECT
    s.feature_id, s.class_group, s.preconditioner, s.coefficient__output, s.residual__output,
    quantize(s.preconditioner * s.residual__output + coalesce(m.beta, 0) * s.direction__output) AS direction__output
FROM stepped AS s
CROSS JOIN momentum AS m
