-- The candidates that do not rise or fall with the as-of time. One that does, such as the count of a busy key over all
-- time, would leave its training range.
-- One row per such candidate.
-- Reads: feature_bins, residuals. Parameters: max_correlation.
SELECT b.feature_id
FROM feature_bins AS b
INNER JOIN residuals AS r ON b.row_id = r.row_id
WHERE b.bin >= 0
GROUP BY b.feature_id
HAVING abs(covar_pop(b.bin, r.period)) <= $max_correlation * sqrt(var_pop(b.bin) * var_pop(r.period)) + 1e-6
ORDER BY b.feature_id
