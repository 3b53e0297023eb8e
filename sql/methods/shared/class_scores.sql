-- A class's probability is its fraction of the row's summed `unnormalized_score`.
-- One row per input row and class.
-- Reads: scores.
WITH normalized AS (
    SELECT row_id, class_id, unnormalized_score / sum(unnormalized_score) OVER (PARTITION BY row_id) AS probability
    FROM scores
)

SELECT row_id, class_id, probability, floor(1e9 * probability + 0.5) AS ranking_score FROM normalized
