-- The margins after a round's step.
-- One row per row and output class.
-- Reads: progress, updates. Parameters: pass_count.
SELECT
    u.row_id, u.class_id, u.is_validation, u.target, u.weight,
    u.margin__pass + p.step_size * u.update__pass AS margin__pass
FROM updates AS u
CROSS JOIN progress AS p
