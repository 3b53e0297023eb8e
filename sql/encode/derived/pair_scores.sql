-- A score test of each candidate: `excess` is the chi-square of its buckets' residuals, less its null expectation.
-- `critical_excess` has a p-value near 1e-5, as there are some 200 candidates. The 2 damps the buckets of a rare class.
-- One row per candidate.
-- Reads: buckets, candidates, residuals. Parameters: output_count.
WITH wide_residuals AS (
    SELECT
        row_id,
        baseline,
        sum(residual * indicator(output_number = $output_index)) AS residual__output,
        sum(variance * indicator(output_number = $output_index)) AS variance__output
    FROM residuals
    GROUP BY row_id, baseline
),

sums AS (
    SELECT b.candidate_id, sum(r.residual__output) AS residual__output, sum(r.variance__output) AS variance__output
    FROM buckets AS b
    INNER JOIN wide_residuals AS r ON b.row_id = r.row_id AND b.baseline = r.baseline
    GROUP BY b.candidate_id, b.bucket
)

SELECT
    c.left_id,
    c.right_id,
    c.operation,
    c.baseline,
    sum(quantize(sum_over((s.residual__output * s.residual__output - s.variance__output) / (s.variance__output + 2))))
        AS excess,
    6 + 5 * sqrt(2 * sum(quantize(sum_over(s.variance__output / (s.variance__output + 2))))) AS critical_excess
FROM sums AS s
INNER JOIN candidates AS c ON s.candidate_id = c.candidate_id
GROUP BY c.left_id, c.right_id, c.operation, c.baseline
