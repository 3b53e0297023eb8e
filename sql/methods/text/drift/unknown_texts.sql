-- The attributes in which most texts have only out-of-vocabulary tokens.
-- One row per such attribute.
-- Reads: kinds, terms, tokens.
WITH by_text AS (
    SELECT r.attribute_id, indicator(count(t.term_id) = 0) AS is_unknown
    FROM tokens AS r
    LEFT JOIN terms AS t ON r.attribute_id = t.attribute_id AND t.term_type = 1 AND r.token = t.term
    WHERE
        r.attribute_id IN (
            SELECT k.attribute_id FROM terms AS k
            WHERE k.term_id > 0
        )
    GROUP BY r.attribute_id, r.row_id
)

SELECT k.attribute, avg(1.0 * b.is_unknown) AS share, 'have no word that the model knows' AS message
FROM by_text AS b
INNER JOIN kinds AS k ON b.attribute_id = k.attribute_id
GROUP BY k.attribute
HAVING avg(1.0 * b.is_unknown) > 0.5
