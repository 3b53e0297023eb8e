-- The first half of an iteration of conjugate gradients on the leaf values of all of a round's trees, which together
-- minimize the second-order approximation of the loss: applies the last step, then finds the next direction. The
-- preconditioner is the Hessian's diagonal. Every sum is of quantized numbers, and so is exact in any order.
-- One row per leaf_id.
-- Reads: gradient_scale, leaves, previous_step, residuals. Parameters: pass_count, unpivot_leaves.
WITH sums AS (
    SELECT
        leaf_id, sum(row_count) AS row_count, sum(residual__pass) AS residual__pass, sum(hessian__pass) AS hessian__pass
    FROM (SELECT r.row_count, r.residual__pass, r.hessian__pass, $unpivot_leaves FROM residuals AS r) AS leaf_rows
    GROUP BY leaf_id
),

updated AS (
    SELECT
        l.leaf_id, coalesce(s.row_count, 0) AS row_count, l.direction__pass,
        l.residual_norm__pass AS previous_norm__pass,
        l.leaf_value__pass + p.step_size__pass * l.direction__pass AS leaf_value__pass,
        coalesce(s.residual__pass, 0)
        - c.leaf_l2_regularization * (l.leaf_value__pass + p.step_size__pass * l.direction__pass) AS residual__pass,
        coalesce(s.hessian__pass, 0) + c.leaf_l2_regularization AS preconditioner__pass
    FROM leaves AS l
    CROSS JOIN previous_step AS p
    CROSS JOIN gradient_scale AS c
    LEFT JOIN sums AS s ON l.leaf_id = s.leaf_id
),

norms AS (
    SELECT sum(quantize(residual__pass * residual__pass / preconditioner__pass)) + 1e-9 AS residual_norm__pass
    FROM updated
)

SELECT
    u.leaf_id, u.row_count, u.leaf_value__pass, u.residual__pass, n.residual_norm__pass,
    round_to_scale(clamp(
        u.residual__pass / u.preconditioner__pass + u.direction__pass * n.residual_norm__pass / u.previous_norm__pass,
        -64, 64
    ), $SCORE_SCALE) AS direction__pass
FROM updated AS u
CROSS JOIN norms AS n
