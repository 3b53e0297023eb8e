-- The evaluated rows and their positives, whatever their weights, and Kish's effective sample size.
-- One row per report.
-- Reads: outcomes. Parameters: positive_id.
WITH ratios AS (
    SELECT actual_id, quantize_fine(weight / (SELECT max(o.weight) FROM outcomes AS o)) AS ratio FROM outcomes
)

SELECT
    count(*) AS row_count,
    count(*) FILTER (WHERE actual_id = $positive_id) AS positives,
    pow(sum(ratio), 2) / sum(quantize_fine(ratio * ratio)) AS effective_rows
FROM ratios
