-- The statistics of the row weights. `relative_mean` is the mean divided by the maximum, and `effective_rows` is Kish's
-- effective sample size. Both are sums of quantized ratios, and so depend on neither row order nor the weights' scale.
-- One row per fit.
-- Reads: distinct_weights.
WITH largest AS (
    SELECT max(row_weight) AS max_weight FROM distinct_weights
),

ratios AS (
    -- The lower bound prevents underflow.
    SELECT w.*, greatest(w.row_weight, m.max_weight * 1e-15) / m.max_weight AS ratio
    FROM distinct_weights AS w
    CROSS JOIN largest AS m
)

SELECT
    cast(coalesce(sum(row_count), 0) AS BIGINT) AS row_count,
    min(row_weight) AS min_weight,
    max(row_weight) AS max_weight,
    bool_and(row_weight = floor(row_weight)) AS are_integers,
    sum(row_count * quantize_fine(ratio)) / sum(row_count) AS relative_mean,
    pow(sum(row_count * quantize_fine(ratio)), 2) / sum(row_count * quantize_fine(ratio * ratio)) AS effective_rows
FROM ratios
