-- A number of each pass as the fields of one word, so that one lookup serves both passes.
-- One row per leaf_id.
-- Reads: leaves. Parameters: number, pass_count.
SELECT
    l.leaf_id AS lookup_index,
    sum_over(cast($number__pass * $SCORE_SCALE AS BIGINT) * shift_left(1, $pass_index * $SCORE_BITS)) AS word
FROM leaves AS l
