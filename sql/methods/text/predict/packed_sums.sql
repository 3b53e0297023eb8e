-- The sum of the packed coefficients of a text's terms. A long text is summed in chunks, so that no field overflows.
-- One row per input row, chunk of its text and class group.
-- Reads: coefficients, matched_terms. Parameters: word_count.
SELECT
    m.row_id, c.class_group, sum(c.squared_weight) AS squared_weight,
    cast(sum(c.scores__word) AS BIGINT) AS scores__word
FROM matched_terms AS m
INNER JOIN coefficients AS c ON m.term_id = c.term_id
GROUP BY m.row_id, c.class_group, m.token_index // $TOKENS_PER_CHUNK * $ATTRIBUTE_SPAN + m.attribute_id
