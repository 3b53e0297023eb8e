-- Each row's probabilities after a step. The floor prevents underflow. Of two classes, the first has no column.
-- One row per sampled row and class group.
-- Reads: margin_updates. Parameters: first_class_id, group_count, output_count, step_size.
WITH unnormalized AS (
    SELECT
        row_id, class_group, is_validation, weight, target_index,
        greatest(($first_class_id - 1) * (1 - sum_over(probability__output)), 0) AS reference_probability,
        greatest(probability__output, 1e-50) * exp_logit($step_size * update__output) AS exp_logit__output
    FROM margin_updates
),

totals AS (
    SELECT
        *,
        CASE
            WHEN $group_count = 1 THEN reference_probability + sum_over(exp_logit__output)
            ELSE sum(sum_over(exp_logit__output)) OVER (PARTITION BY row_id)
        END AS total
    FROM unnormalized
)

SELECT row_id, class_group, is_validation, weight, target_index, exp_logit__output / total AS probability__output
FROM totals
