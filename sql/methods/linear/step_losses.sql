-- The log loss after adding `margin_update` 0, 1, 2 or 4 times.
-- One row per call.
-- Reads: margins. Parameters: is_binary, step_count.
WITH row_losses AS (
    SELECT
        min(m.weight) * (
            ln(sum(exp_logit(m.margin + (shift_left(1, $step_index) // 2) * m.margin_update)) + indicator($is_binary))
            - sum(m.target * (m.margin + (shift_left(1, $step_index) // 2) * m.margin_update))
        ) AS loss__step
    FROM margins AS m
    GROUP BY m.row_id
)

SELECT coalesce(sum(quantize(loss__step)), 0) AS loss__step FROM row_losses
