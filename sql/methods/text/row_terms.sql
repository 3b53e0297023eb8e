-- The candidate terms of a text, by `term_type`: each token (1), its stem (2), and its bigram of stems (3).
-- One row per token in a text and term type.
-- Reads: tokens.
SELECT row_id, attribute_id, 1 AS term_type, token AS term FROM tokens
UNION ALL
SELECT row_id, attribute_id, 2 AS term_type, get_stem(token) AS term FROM tokens
WHERE NOT is_tag
UNION ALL
SELECT row_id, attribute_id, 3 AS term_type, build_bigram(token, next_token) AS term FROM tokens
WHERE NOT is_tag AND next_token <> ''
