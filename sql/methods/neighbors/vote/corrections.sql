-- The vote corrects the linear model's logits: up by the votes that a class got, and down by those that the model
-- expected from the same neighbors. The nearest pattern's vote has weight 1, and `smoothing` is the number of votes
-- that the linear model is worth.
-- One row per input row and class.
-- Reads: nearest, probabilities, votes. Parameters: discount, fixed_smoothing, is_binary, relative_smoothing,
-- vote_weight.
WITH all_votes AS (
    SELECT row_id, class_id, observed, expected FROM votes
    UNION ALL
    SELECT
        row_id, 1 AS class_id,
        greatest(total_weight - observed, 0) AS observed, greatest(total_weight - expected, 0) AS expected
    FROM votes
    WHERE $is_binary
),

normalized AS (
    SELECT
        p.row_id, p.class_id, p.probability, p.log_class_weight,
        $fixed_smoothing + $relative_smoothing * p.probability AS smoothing,
        coalesce(v.observed / n.weight, 0) AS observed, coalesce(v.expected / n.weight, 0) AS expected
    FROM probabilities AS p
    LEFT JOIN all_votes AS v ON p.row_id = v.row_id AND p.class_id = v.class_id
    LEFT JOIN nearest AS n ON p.row_id = n.row_id
)

SELECT
    row_id, class_id, probability, log_class_weight, observed,
    $vote_weight * ln(1 + observed / smoothing) AS observed_logit,
    $vote_weight * (ln(1 + observed / smoothing) - $discount * ln(1 + expected / smoothing)) AS correction
FROM normalized
