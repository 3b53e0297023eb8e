-- How often each token occurs in the rows to score. An attribute's out-of-vocabulary tokens count as one term.
-- One row per attribute and term.
-- Reads: terms, tokens.
SELECT r.attribute_id, coalesce(t.term_id, -r.attribute_id) AS term_id, count(*) AS occurrence_count, 1 AS term_type
FROM tokens AS r
LEFT JOIN terms AS t ON r.attribute_id = t.attribute_id AND t.term_type = 1 AND r.token = t.term
GROUP BY r.attribute_id, coalesce(t.term_id, -r.attribute_id)
