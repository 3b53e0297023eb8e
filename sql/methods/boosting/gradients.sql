-- The negative gradient and the Hessian diagonal of the weighted log loss. Of many classes, one that a row neither has
-- nor is likely to have is omitted. A row's `row_count`s sum to 1.
-- One row per row and output class.
-- Reads: class_counts, margins. Parameters: is_binary, pass_count.
WITH totals AS (
    -- Of two classes, the first has no row, and a margin of 0.
    SELECT row_id, sum(exp_logit(margin__pass)) + indicator($is_binary) AS total__pass FROM margins
    GROUP BY row_id
),

probabilities AS (
    SELECT
        m.row_id, m.class_id, m.target, k.share,
        CASE WHEN m.is_validation AND $pass_index = 0 THEN 0 ELSE m.weight END AS weight__pass,
        quantize(exp_logit(m.margin__pass) / t.total__pass) AS probability__pass
    FROM margins AS m
    INNER JOIN totals AS t ON m.row_id = t.row_id
    INNER JOIN class_counts AS k ON m.class_id = k.class_id
)

SELECT
    p.row_id,
    p.class_id,
    greatest(p.target, indicator($is_binary)) AS row_count,
    quantize(p.weight__pass * (p.target - p.probability__pass)) AS negative_gradient__pass,
    quantize(p.weight__pass * p.probability__pass * (1 - p.probability__pass)) AS hessian__pass
FROM probabilities AS p
WHERE $is_binary OR p.target = 1 OR any_over(p.probability__pass > 0.03 * p.share)
