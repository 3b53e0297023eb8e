-- The sample's smoothed class frequencies, and the intercepts that give them.
-- One row per class that has a logit.
-- Reads: class_counts, sample. Parameters: first_class_id.
WITH smoothed AS (
    SELECT c.class_id, coalesce(sum(s.weight), 0) + 0.5 AS n
    FROM class_counts AS c
    LEFT JOIN sample AS s ON c.class_id = s.class_id
    GROUP BY c.class_id
),

priors AS (
    SELECT class_id, n / sum(n) OVER () AS prior, sum(n) OVER () AS row_count FROM smoothed
)

SELECT
    p.class_id, p.prior, p.row_count,
    ln(p.prior) - ($first_class_id - 1) * ln(greatest(1 - p.prior, 1e-300)) AS intercept
FROM priors AS p
WHERE p.class_id >= $first_class_id
