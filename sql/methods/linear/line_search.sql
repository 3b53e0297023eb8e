-- The second half of an iteration: the size of the step along the direction.
-- One row per iteration.
-- Reads: directions, updates. Parameters: is_binary, output_count.
WITH dot_products AS (
    SELECT
        sum(negative_gradient * direction) AS slope,
        sum(coefficient * direction) AS penalty_slope,
        sum(direction * direction) + 1e-12 AS squared_norm
    FROM directions
),

row_moments AS (
    SELECT
        min(weight) AS weight,
        sum(sum_over(probability__output * update__output * update__output)) AS mean_square,
        sum(sum_over(probability__output * update__output)) AS mean_update,
        sum(sum_over(indicator(target_index = $output_index) * update__output)) AS target_update,
        max(max_over(-update__output)) AS max_decrease,
        max(max_over(update__output)) AS max_increase
    FROM updates
    GROUP BY row_id
),

newton AS (
    SELECT
        min(d.slope) / (min(d.squared_norm) + sum(r.weight * (r.mean_square - r.mean_update * r.mean_update)))
            AS step_size,
        greatest(max(r.max_increase), 0) + greatest(max(r.max_decrease), 0) + 1e-12 AS span,
        min(d.penalty_slope) - sum(r.weight * r.target_update) AS linear_cost,
        min(d.squared_norm) / 2 AS quadratic_cost
    FROM row_moments AS r
    CROSS JOIN dot_products AS d
),

-- Newton's step overshoots where a class is rare. The Hessian grows by at most exp(span * step_size) along the way,
-- so the shortest of these three steps cannot raise the loss.
candidates AS (
    SELECT
        c.candidate, n.linear_cost, n.quadratic_cost,
        n.step_size * pow(
            ln(1 + n.span * abs(n.step_size) + 1e-9) / (n.span * abs(n.step_size) + 1e-9), c.candidate / 2
        ) AS step_size
    FROM newton AS n
    CROSS JOIN (VALUES (0), (1), (2)) AS c (candidate)
),

row_costs AS (
    SELECT
        c.candidate,
        min(u.weight) * ln(
            sum(sum_over(u.probability__output * exp_logit(c.step_size * u.update__output)))
            + indicator($is_binary) * (1 - sum(u.probability_0)) + 1e-300
        ) AS cost
    FROM updates AS u
    CROSS JOIN candidates AS c
    GROUP BY c.candidate, u.row_id
),

costs AS (
    SELECT candidate, sum(cost) AS cost FROM row_costs
    GROUP BY candidate
)

SELECT c.step_size
FROM candidates AS c
INNER JOIN costs AS l ON c.candidate = l.candidate
-- A longer step is kept unless a shorter one is clearly better.
ORDER BY l.cost + c.step_size * (c.linear_cost + c.step_size * c.quadratic_cost) + 1e-6 * c.candidate
LIMIT 1
