-- The integers that are codes: a row's residual is predicted by those of the other rows with the same integer, and not
-- by those of the next integer. This leaves one row out, or a whole group of correlated rows. Each value's evidence is
-- capped, so that a step in a true number is not enough. Many values make a model large and slow, so the effect must
-- also be a few percent of the variance. The linear model's bins absorb the effects of a few codes, so those are also
-- tested against the class prior.
-- One row per such attribute and baseline.
-- Reads: operands, residuals, sampled_cells.
WITH by_group AS (
    SELECT
        c.attribute_id, r.baseline, r.output_number, c.number, sum(r.residual) AS residual, sum(r.variance) AS variance
    FROM sampled_cells AS c
    INNER JOIN operands AS o ON c.attribute_id = o.attribute_id
    INNER JOIN residuals AS r ON c.row_id = r.row_id
    WHERE o.may_be_code AND c.number IS NOT NULL AND (r.baseline = 'linear' OR o.raw_value_count <= 256)
    GROUP BY c.attribute_id, r.baseline, r.output_number, c.number, c.group_id
),

by_value AS (
    SELECT
        attribute_id,
        baseline,
        output_number,
        number,
        sum(residual) AS residual,
        sum(quantize(residual * residual)) AS squares,
        sum(quantize(residual * residual * residual * residual)) AS fourth_powers,
        1 + greatest(sum(variance), sum(quantize(residual * residual))) AS scale
    FROM by_group
    GROUP BY attribute_id, baseline, output_number, number
    HAVING count(*) > 1
),

terms AS (
    SELECT
        attribute_id,
        baseline,
        least((residual * residual - squares) / scale, 4) AS covariance,
        2 * greatest(squares * squares - fourth_powers, 0) / (scale * scale) AS variance,
        clamp(residual / sqrt(scale), -2, 2) * lag(clamp(residual / sqrt(scale), -2, 2), 1, 0.0) OVER (
            PARTITION BY attribute_id, baseline, output_number ORDER BY number
        ) AS adjacent_covariance
    FROM by_value
),

totals AS (
    SELECT baseline, sum(variance) AS variance FROM residuals
    GROUP BY baseline
)

SELECT t.attribute_id, sum(quantize(t.covariance)) AS excess
FROM terms AS t
INNER JOIN totals AS s ON t.baseline = s.baseline
GROUP BY t.attribute_id, t.baseline, s.variance
HAVING sum(quantize(t.covariance)) > greatest(
    4 + 3 * sqrt(sum(quantize(t.variance))), 3 * sum(quantize(t.adjacent_covariance)), 0.04 * s.variance
)
