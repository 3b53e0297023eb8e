-- The half of the attributes with the most information gain, all equally important.
-- One row per selected attribute.
-- Reads: attribute_scores, gains.
WITH ranked AS (
    SELECT
        g.attribute_id, g.gain,
        row_number() OVER (ORDER BY round_to_scale(s.information_gain, 1e9) DESC, g.attribute_id ASC) AS rank
    FROM gains AS g
    INNER JOIN attribute_scores AS s ON g.attribute_id = s.attribute_id
)

SELECT attribute_id, gain, 1.0 AS raw_importance FROM ranked
WHERE 2 * rank <= (SELECT count(*) FROM attribute_scores) + 1
