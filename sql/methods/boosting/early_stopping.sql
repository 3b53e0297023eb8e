-- Line search and early stopping. Of the step sizes 0, 1, 2 and 4, a round takes the best for the validation loss, and
-- 0 rejects the round. Each unit of a step must gain 0.08 nats, which restrains a small validation set. A small step
-- raises the L2 regularization, and a large one lowers it. A round improves if it gains a thousandth of the validation
-- loss, the current one plus the initial one. `best_tree_count` counts the trees up to the last such round.
-- One row per round.
-- Reads: losses, previous. Parameters: step_count, trees_per_round.
WITH costs AS (
    SELECT quantize(loss__step + 0.08 * (shift_left(1, $step_index) // 2)) AS cost__step FROM losses
),

evaluated AS (
    SELECT *, coalesce(nullif(initial_loss, 0.0), cost_0) AS reference_loss, -max_over(-cost__step) AS best_cost
    FROM costs
    CROSS JOIN previous
),

chosen AS (
    SELECT
        *,
        cast(-max_over(CASE WHEN cost__step = best_cost THEN -(shift_left(1, $step_index) // 2) END) AS INTEGER)
            AS new_step_size,
        cost_0 - best_cost > 0.001 * cost_0 + 0.001 * reference_loss AS improves
    FROM evaluated
)

SELECT
    c.round_count + 1 AS round_count,
    c.new_step_size AS step_size,
    c.tree_count + $trees_per_round * indicator(c.new_step_size > 0) AS tree_count,
    CASE WHEN c.improves THEN c.tree_count + $trees_per_round ELSE c.best_tree_count END AS best_tree_count,
    CASE WHEN c.improves THEN 0 ELSE c.rounds_without_improvement + 1 END AS rounds_without_improvement,
    c.reference_loss AS initial_loss,
    c.leaf_l2_rows * CASE c.new_step_size WHEN 4 THEN 0.7 WHEN 2 THEN 1.0 ELSE 2.0 END AS leaf_l2_rows
FROM chosen AS c
