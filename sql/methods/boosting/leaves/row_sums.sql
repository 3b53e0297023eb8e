-- The sum over a row's leaves of the numbers in packed_lookup.sql.
-- One row per row and output class.
-- Reads: class_rows. Parameters: columns, pass_count, word_sum.
WITH words AS (
    SELECT $columns, cast($word_sum AS BIGINT) AS word FROM class_rows AS r
)

SELECT $columns, get_signed_field(r.word, $pass_index, $SCORE_BITS, $SCORE_BIAS) / $SCORE_SCALE AS update__pass
FROM words AS r
