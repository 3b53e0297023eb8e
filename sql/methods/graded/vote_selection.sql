-- Compares the validation log loss of the trees alone with that of the trees and the vote. A vote keeps a model from
-- streaming, so it must gain 2%. Its cost grows with the training rows, and from 3,600 on so does the gain required.
-- If every class is too small to spare a validation row, there is a vote.
-- One row per fit.
-- Reads: corrections, targets, tree_logits. Parameters: class_count, row_count, tree_weight.
WITH terms AS (
    SELECT
        c.row_id, v.weight, indicator(c.class_id = v.class_id) AS y,
        c.probability * exp_logit(coalesce(t.logit, 0)) AS without_vote,
        c.probability * exp_logit($tree_weight * coalesce(t.logit, 0) + c.correction) AS with_vote
    FROM corrections AS c
    INNER JOIN targets AS v ON c.row_id = v.row_id
    LEFT JOIN tree_logits AS t ON c.row_id = t.row_id AND c.class_id = t.class_id
),

losses AS (
    SELECT
        quantize(-min(weight) * ln(smooth_probability(sum(y * without_vote) / sum(without_vote), $class_count)))
            AS without_vote,
        quantize(-min(weight) * ln(smooth_probability(sum(y * with_vote) / sum(with_vote), $class_count))) AS with_vote
    FROM terms
    GROUP BY row_id
)

SELECT coalesce(sum(with_vote) <= least(0.98, 1.1 - $row_count / 30000.0) * sum(without_vote), TRUE) AS improves_loss
FROM losses
