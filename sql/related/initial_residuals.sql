-- Each class's indicator less its mean in the row's period, so that no feature gains by tracking the base rate.
-- One row per sample row.
-- Reads: sample. Parameters: class_count, period_count.
WITH periods AS (
    SELECT
        awps_row_id AS row_id,
        quantize(awps_weight / avg(awps_weight) OVER ()) AS weight,
        (rank() OVER (ORDER BY awps_as_of) - 1) * $period_count // count(*) OVER () AS period,
        indicator(awps_class_id = $class_index + 1) AS target__class
    FROM sample
)

SELECT
    row_id,
    weight,
    period,
    quantize(
        target__class - sum(weight * target__class) OVER by_period / greatest(sum(weight) OVER by_period, 1e-9)
    ) AS residual__class
FROM periods
WINDOW by_period AS (PARTITION BY period)
