-- The row of line_search.sql before the first iteration. A refit starts with a whole step: see warm_start.sql.
-- One row per fit.
-- Parameters: is_refit, max_iterations.
SELECT
    0 AS iteration,
    cast(indicator($is_refit) AS DOUBLE) AS step_size,
    0 AS iterations_without_improvement,
    TRUE AS is_best,
    cast(indicator($is_refit) AS DOUBLE) AS best_step_size,
    0 AS best_iteration,
    1e300 AS best_loss,
    $max_iterations > 0 AS should_continue
