-- The margins after an iteration's step.
-- One row per row and class group.
-- Reads: step, updates. Parameters: output_count.
SELECT
    u.row_id, u.class_group, u.weight, u.target_index,
    u.margin__output + s.step_size * u.update__output AS margin__output
FROM updates AS u
CROSS JOIN step AS s
