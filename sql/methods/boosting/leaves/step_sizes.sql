-- The second half of an iteration: the step along the direction that minimizes the quadratic loss.
-- One row per iteration.
-- Reads: directions, gradient_scale, row_directions. Parameters: pass_count.
WITH row_sums AS (
    SELECT sum(quantize(hessian__pass * update__pass * update__pass)) AS curvature__pass FROM row_directions
),

leaf_sums AS (
    SELECT
        sum(quantize(residual__pass * direction__pass)) AS slope__pass,
        sum(direction__pass * direction__pass) AS squared_norm__pass
    FROM directions
)

SELECT
    l.slope__pass / (r.curvature__pass + c.leaf_l2_regularization * l.squared_norm__pass + 1e-6) AS step_size__pass
FROM leaf_sums AS l
CROSS JOIN row_sums AS r
CROSS JOIN gradient_scale AS c
