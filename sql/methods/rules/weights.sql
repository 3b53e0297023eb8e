-- An attribute's score is the number of rows first covered by the rules that test it, and its weight is its fraction of
-- all scores. Scoring reads only those attributes, or with no rule one attribute, to enumerate the rows.
-- One row per attribute.
-- Reads: attribute_scores, kept_rules, rule_conditions.
WITH used AS (
    SELECT c.attribute_id, cast(sum(r.gain) AS DOUBLE) AS score
    FROM rule_conditions AS c
    INNER JOIN kept_rules AS r ON c.rank = r.rank
    GROUP BY c.attribute_id
),

ranked AS (
    SELECT
        s.attribute_id,
        s.information_gain,
        coalesce(u.score, 0) AS score,
        row_number() OVER (ORDER BY coalesce(u.score, 0) DESC, s.attribute_id ASC) AS rank
    FROM attribute_scores AS s
    LEFT JOIN used AS u ON s.attribute_id = u.attribute_id
)

SELECT
    attribute_id,
    information_gain,
    score,
    rank,
    score / greatest(sum(score) OVER (), 1) AS weight,
    score > 0 OR rank = 1 AS selected
FROM ranked
