-- Rank-sum weights (AWPS eq. 3): `points` over one denominator. They sum to 1 over all attributes, and are
-- not rescaled after selection. Attribute ids follow the names' order, which breaks ties.
-- One row per attribute.
-- Reads: attribute_scores. Parameters: keep, min_score, ranking.
WITH scored AS (
    SELECT attribute_id, information_gain, CASE WHEN $ranking = 'gain' THEN information_gain ELSE asr END AS score
    FROM attribute_scores
),

ranked AS (
    SELECT
        *,
        row_number() OVER (ORDER BY round_to_scale(score, 1e12) DESC, attribute_id ASC) AS rank,
        count(*) OVER () AS n
    FROM scored
)

SELECT
    attribute_id,
    information_gain,
    score,
    rank,
    n - rank + 1 AS points,
    2.0 * (n - rank + 1) / (n * (n + 1)) AS weight,
    coalesce(
        round_to_scale(score, 1e12) >= cast($min_score AS DOUBLE),
        rank <= cast($keep AS INTEGER),
        rank <= ceil(0.75 * n)
    ) AS selected
FROM ranked
