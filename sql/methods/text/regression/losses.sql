-- The log loss, and its change under a whole, a half and a quarter of the Newton step.
-- One row per value of is_validation.
-- Reads: margin_updates. Parameters: first_class_id, newton_step, output_count.
WITH factors AS (
    SELECT
        row_id, is_validation, weight, probability__output AS p__output,
        sum_over(indicator(target_index = $output_index) * update__output) AS target_update,
        sum_over(indicator(target_index = $output_index) * probability__output) AS target_probability,
        exp(clamp($newton_step / 4 * update__output, -25, 25)) AS factor__output
    FROM margin_updates
),

by_row AS (
    SELECT
        is_validation,
        min(weight) AS weight,
        $newton_step * sum(target_update) AS target_update,
        sum(target_probability) AS target_probability,
        greatest(($first_class_id - 1) * (1 - sum(sum_over(p__output))), 1e-100) AS reference_probability,
        sum(sum_over(p__output * factor__output)) AS quarter,
        sum(sum_over(p__output * factor__output * factor__output)) AS half,
        sum(sum_over(p__output * factor__output * factor__output * factor__output * factor__output)) AS whole
    FROM factors
    GROUP BY row_id, is_validation
)

SELECT
    is_validation,
    sum(quantize(-weight * ln(CASE WHEN target_probability > 0 THEN target_probability ELSE reference_probability END)))
        AS loss,
    sum(quantize(weight * (ln(whole + reference_probability) - target_update))) AS delta_1,
    sum(quantize(weight * (ln(half + reference_probability) - target_update / 2))) AS delta_2,
    sum(quantize(weight * (ln(quarter + reference_probability) - target_update / 4))) AS delta_4
FROM by_row
GROUP BY is_validation
