-- The scale at which the absolute gradients sum to the split search's sample size, which grows with the rows. L2
-- regularization is measured in rows of the mean gradient or Hessian.
-- One row per round.
-- Reads: gradients, progress. Parameters: min_sample_size, split_l2_rows.
WITH totals AS (
    SELECT
        sum(abs(negative_gradient_0)) + 1e-6 AS total_gradient,
        sum(hessian_1) / sum(row_count) + 1e-9 AS mean_hessian,
        1.0 * sum(row_count) AS row_count,
        least($min_sample_size + 0.25 * sum(row_count), 0.9 * $MAX_COUNT) AS sample_size
    FROM gradients
)

SELECT
    t.sample_size / t.total_gradient AS sampling_scale,
    $split_l2_rows * t.sample_size / t.row_count AS split_l2_regularization,
    p.leaf_l2_rows * t.mean_hessian AS leaf_l2_regularization
FROM totals AS t
CROSS JOIN progress AS p
