-- The terms that a text is scored by. A known token's coefficient includes its stem's, so a stem is matched only for an
-- out-of-vocabulary token. `tokens` is what an explanation shows.
-- One row per occurrence of a term in the vocabulary.
-- Reads: terms, tokens.
SELECT r.row_id, r.attribute_id, r.token_index, r.token AS tokens, coalesce(t.term_id, s.term_id) AS term_id
FROM tokens AS r
LEFT JOIN terms AS t ON r.attribute_id = t.attribute_id AND t.term_type = 1 AND r.token = t.term
LEFT JOIN terms AS s
    ON
        r.attribute_id = s.attribute_id AND s.term_type = 2
        AND CASE WHEN t.term_id IS NULL THEN get_stem(r.token) END = s.term
WHERE coalesce(t.term_id, s.term_id) IS NOT NULL
UNION ALL
SELECT r.row_id, r.attribute_id, r.token_index, r.token || ' ' || r.next_token AS tokens, b.term_id
FROM tokens AS r
INNER JOIN terms AS b
    ON r.attribute_id = b.attribute_id AND b.term_type = 3 AND build_bigram(r.token, r.next_token) = b.term
