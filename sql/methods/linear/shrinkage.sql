-- The factor on the coefficients that has the lowest validation loss. Any shrinkage must gain one nat in total.
-- One row per fit.
-- Reads: step_losses. Parameters: step_count.
WITH costs AS (
    SELECT loss__step + indicator($step_index > 0) AS cost__step FROM step_losses
)

SELECT 1 + max_over(CASE WHEN cost__step = min_cost THEN -(shift_left(1, $step_index) // 2) END) / 5.0 AS factor
FROM (SELECT *, -max_over(-cost__step) AS min_cost FROM costs) AS c
