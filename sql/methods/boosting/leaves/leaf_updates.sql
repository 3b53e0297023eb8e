-- Shrinkage: each leaf value after the last step, times the learning rate, clamped, and rounded to 1 / SCORE_SCALE.
-- One row per leaf_id.
-- Reads: directions, step_sizes. Parameters: learning_rate, max_delta_step, pass_count.
SELECT
    d.leaf_id,
    d.row_count,
    round_to_scale(clamp(
        (d.leaf_value__pass + s.step_size__pass * d.direction__pass) * $learning_rate, -$max_delta_step, $max_delta_step
    ), $SCORE_SCALE) AS leaf_update__pass
FROM directions AS d
CROSS JOIN step_sizes AS s
