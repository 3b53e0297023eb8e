-- The columns of early_stopping.sql before the first round.
-- One row per fit.
-- Parameters: leaf_l2_rows.
SELECT
    0 AS round_count, 0 AS step_size, 0 AS tree_count, 0 AS best_tree_count, 0 AS rounds_without_improvement,
    0.0 AS initial_loss, $leaf_l2_rows AS leaf_l2_rows
