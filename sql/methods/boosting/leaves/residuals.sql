-- The negative gradient of the quadratic loss, after a step.
-- One row per row and output class.
-- Reads: row_directions, step_sizes. Parameters: pass_count.
SELECT
    r.first_leaf_id, r.packed_leaves_0, r.packed_leaves_1, r.row_count, r.hessian__pass,
    quantize(r.residual__pass - s.step_size__pass * r.hessian__pass * r.update__pass) AS residual__pass
FROM row_directions AS r
CROSS JOIN step_sizes AS s
