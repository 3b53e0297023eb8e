-- The weighted residuals of the linear model and of the class prior, and their variances if that baseline is right.
-- Classes are numbered by frequency, so the first outputs are the most frequent classes.
-- One row per sampled row, baseline and output. A row's id is its shuffle rank.
-- Reads: margins, sample. Parameters: is_binary, max_outputs.
WITH shifted AS (
    SELECT *, CASE WHEN $is_binary THEN greatest(margin, 0) ELSE max(margin) OVER (PARTITION BY row_id) END AS highest
    FROM margins
),

probabilities AS (
    SELECT
        row_id,
        class_id - indicator($is_binary) - 1 AS output_number,
        shifted.target,
        safe_exp(margin - highest) / CASE
            WHEN $is_binary THEN safe_exp(margin - highest) + safe_exp(-highest)
            ELSE sum(quantize_fine(safe_exp(margin - highest))) OVER (PARTITION BY row_id)
        END AS probability
    FROM shifted
),

weighted AS (
    SELECT
        p.*, s.weight,
        sum(s.weight * p.target) OVER (PARTITION BY p.output_number)
        / greatest(sum(s.weight) OVER (PARTITION BY p.output_number), 1e-9) AS prior
    FROM probabilities AS p
    INNER JOIN sample AS s ON p.row_id = s.shuffle_rank
    WHERE p.output_number < $max_outputs
),

baselines AS (
    SELECT w.*, b.baseline, CASE b.baseline WHEN 'prior' THEN w.prior ELSE w.probability END AS expected
    FROM weighted AS w
    CROSS JOIN (VALUES ('linear'), ('prior')) AS b (baseline)
)

SELECT
    b.row_id, b.baseline, b.output_number, quantize(b.weight * (b.target - b.expected)) AS residual,
    quantize(b.weight * b.weight * b.expected * (1 - b.expected)) AS variance
FROM baselines AS b
