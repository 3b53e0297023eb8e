-- The class with the most matching rules wins, and a tie goes to the best-ranked rule. The probabilities are the mean
-- of those rules' probabilities, with the winner raised just above every other class.
-- One row per input row and class.
-- Reads: matched_rules, rule_probabilities. Parameters: default_rank.
WITH votes AS (
    SELECT
        m.row_id,
        p.class_id,
        sum(p.vote) * $default_rank + max(p.vote * ($default_rank - m.rank)) AS ranking_score,
        sum(p.millionths) AS mass
    FROM matched_rules AS m
    INNER JOIN rule_probabilities AS p ON m.rank = p.rank
    GROUP BY m.row_id, p.class_id
),

maxima AS (
    SELECT row_id, max(ranking_score) AS ranking_score, max(mass) + 1 AS mass FROM votes
    GROUP BY row_id
),

adjusted AS (
    SELECT
        v.row_id, v.class_id, v.ranking_score,
        CASE WHEN v.ranking_score = x.ranking_score THEN x.mass ELSE v.mass END AS mass
    FROM votes AS v
    INNER JOIN maxima AS x ON v.row_id = x.row_id
)

SELECT row_id, class_id, cast(mass AS DOUBLE) / sum(mass) OVER (PARTITION BY row_id) AS probability, ranking_score
FROM adjusted
