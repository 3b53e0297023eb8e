-- The first half of an iteration of preconditioned conjugate gradients (Polak-Ribiere) on the L2-penalized log loss:
-- applies the last step, then finds the next direction.
-- One row per feature and class.
-- Reads: design, directions, previous_step, probabilities, sample_values. Parameters: first_class_id, output_count.
WITH residuals AS (
    SELECT
        row_id, class_group,
        weight * (indicator(target_index = $output_index) - probability__output) AS residual__output
    FROM probabilities
),

value_residuals AS (
    SELECT c.value_id, r.class_group, sum(r.residual__output) AS residual__output
    FROM sample_values AS c
    INNER JOIN residuals AS r ON c.row_id = r.row_id
    GROUP BY c.value_id, r.class_group
),

group_sums AS (
    SELECT f.feature_id, v.class_group, sum(f.x * v.residual__output) AS residual__output
    FROM value_residuals AS v
    INNER JOIN design AS f ON v.value_id = f.value_id
    GROUP BY f.feature_id, v.class_group
),

updated AS (
    SELECT
        d.feature_id, d.class_id, d.preconditioner, d.direction, d.negative_gradient AS previous,
        d.coefficient + d.direction * p.step_size AS coefficient,
        coalesce(
            sum_over(indicator((d.class_id - $first_class_id) % $output_count = $output_index) * s.residual__output), 0
        ) - (d.coefficient + d.direction * p.step_size) AS negative_gradient
    FROM directions AS d
    CROSS JOIN previous_step AS p
    LEFT JOIN group_sums AS s
        ON d.feature_id = s.feature_id AND (d.class_id - $first_class_id) // $output_count = s.class_group
),

momentum AS (
    SELECT
        sum(preconditioner * negative_gradient * (negative_gradient - previous))
        / (sum(preconditioner * previous * previous) + 1e-12) AS beta
    FROM updated
)

SELECT
    u.feature_id, u.class_id, u.preconditioner, u.coefficient, u.negative_gradient,
    u.preconditioner * u.negative_gradient + u.direction * greatest(m.beta, 0) AS direction
FROM updated AS u
CROSS JOIN momentum AS m
