-- What each occurrence of a term adds to a class's logit, and to its text's squared norm. A token includes its stem.
-- One row per term and output class.
-- Reads: term_logits, terms.
WITH components AS (
    SELECT term_id, term_id AS component_id, weight FROM terms
    UNION ALL
    SELECT t.term_id, s.term_id AS component_id, s.weight
    FROM terms AS t
    INNER JOIN terms AS s ON t.attribute_id = s.attribute_id AND s.term_type = 2 AND get_stem(t.term) = s.term
    WHERE t.term_type = 1
)

SELECT
    c.term_id, l.class_id, sum(quantize(c.weight * l.logit)) AS coefficient, sum(c.weight * c.weight) AS squared_weight
FROM components AS c
INNER JOIN term_logits AS l ON c.component_id = l.term_id
GROUP BY c.term_id, l.class_id
