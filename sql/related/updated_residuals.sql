-- The residuals, less a fraction of their mean in each bin of the feature that was just selected.
-- One row per sample row.
-- Reads: feature_bins, residuals. Parameters: class_count, feature_id, learning_rate.
SELECT
    r.row_id,
    r.weight,
    quantize(
        r.residual__class
        - $learning_rate * sum(quantize(r.weight * r.residual__class)) OVER by_bin / (sum(r.weight) OVER by_bin + 1)
    ) AS residual__class
FROM residuals AS r
INNER JOIN feature_bins AS b ON r.row_id = b.row_id AND b.feature_id = $feature_id
WINDOW by_bin AS (PARTITION BY b.bin)
