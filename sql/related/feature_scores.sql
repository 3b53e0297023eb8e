-- How much of the residuals each candidate's bins explain: a chi-square less its critical value, so a positive score is
-- significant. The variance is estimated in each bin, so that neither a rare class nor a heavy row inflates it.
-- One row per candidate that has two bins or more, best first.
-- Reads: feature_bins, residuals. Parameters: class_count, feature_ids.
WITH gradients AS (
    SELECT
        row_id,
        quantize(weight * residual__class) AS gradient__class,
        quantize(weight * residual__class * weight * residual__class) AS square__class
    FROM residuals
),

histograms AS (
    SELECT b.feature_id, sum(g.gradient__class) AS gradient__class, sum(g.square__class) AS square__class
    FROM feature_bins AS b
    INNER JOIN gradients AS g ON b.row_id = g.row_id
    WHERE b.feature_id IN ($feature_ids)
    GROUP BY b.feature_id, b.bin
)

SELECT
    feature_id,
    sum(quantize(sum_over(gradient__class * gradient__class / (square__class + 1))))
    - quantize(chi_square_critical_value((count(*) - 1) * $class_count)) AS score
FROM histograms
GROUP BY feature_id
HAVING count(*) > 1
ORDER BY score DESC, feature_id ASC
