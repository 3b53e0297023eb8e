-- An earlier fit's coefficients as a direction, so that one whole step from 0 restores them. Unless `is_warm_start`,
-- the direction is 0.
-- One row per feature and class group.
-- Reads: directions. Parameters: is_warm_start, output_count, step_size.
SELECT
    feature_id, class_group, preconditioner, 0.0 AS coefficient__output, 0.0 AS residual__output,
    indicator($is_warm_start) * quantize(coefficient__output + $step_size * direction__output) AS direction__output
FROM directions
