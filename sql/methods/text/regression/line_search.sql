-- The `step_size` of an iteration: the whole, half or quarter Newton step that most lowers the regularized loss, or 0.
-- The best iteration has the least validation loss, or without validation is the last. Early stopping follows three
-- iterations that each improve that loss by less than 0.2%.
-- One row per iteration.
-- Reads: losses, progress. Parameters: can_validate, is_refit, l2_hessian, l2_slope, max_iterations, newton_step.
WITH deltas AS (
    SELECT
        l.is_validation, l.loss, d.divisor, $newton_step / d.divisor AS step_size,
        CASE d.divisor WHEN 1 THEN l.delta_1 WHEN 2 THEN l.delta_2 ELSE l.delta_4 END AS delta
    FROM losses AS l
    CROSS JOIN (VALUES (1), (2), (4)) AS d (divisor)
),

candidates AS (
    SELECT
        divisor,
        step_size,
        step_size * ($l2_slope + step_size * $l2_hessian / 2)
        + sum(delta * indicator($is_refit OR NOT is_validation)) AS training_delta,
        sum(loss * indicator(is_validation)) AS validation_loss,
        sum(delta * indicator(is_validation)) AS validation_delta
    FROM deltas
    GROUP BY divisor, step_size
),

chosen AS (
    SELECT
        p.iteration + 1 AS iteration, p.iterations_without_improvement, p.best_step_size, p.best_iteration,
        c.step_size * indicator(c.training_delta < 0) AS step_size,
        c.validation_loss + c.validation_delta * indicator(c.training_delta < 0) AS new_loss,
        least(p.best_loss, c.validation_loss) AS old_loss,
        $can_validate AND NOT $is_refit AS is_validated
    FROM candidates AS c
    CROSS JOIN progress AS p
    ORDER BY c.training_delta, c.divisor
    LIMIT 1
),

evaluated AS (
    SELECT
        *,
        (iterations_without_improvement + 1) * indicator(is_validated AND new_loss > 0.998 * old_loss) AS stalled_count,
        new_loss < old_loss OR NOT is_validated AS is_best
    FROM chosen
)

SELECT
    iteration,
    step_size,
    stalled_count AS iterations_without_improvement,
    is_best,
    CASE WHEN is_best THEN step_size ELSE best_step_size END AS best_step_size,
    CASE WHEN is_best THEN iteration ELSE best_iteration END AS best_iteration,
    CASE WHEN is_best THEN new_loss ELSE old_loss END AS best_loss,
    iteration < $max_iterations AND stalled_count < 3 AND step_size <> 0 AS should_continue
FROM evaluated
