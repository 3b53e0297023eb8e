-- The kept rules' conditions. For scoring, each rule is one bit of a word.
-- One row per kept rule and condition.
-- Reads: conditions, domain.
SELECT
    c.rank,
    d.attribute_id,
    c.value_id,
    cast(floor(c.rank / $WORD_BITS) AS INTEGER) AS word,
    shift_left(1, c.rank % $WORD_BITS) AS mask
FROM conditions AS c
INNER JOIN domain AS d ON c.value_id = d.value_id
