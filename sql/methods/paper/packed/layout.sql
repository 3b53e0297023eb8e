-- The constants of scoring. `field_mask` has the bits of every field set, and `guard_mask` the bit above each.
-- One row per fit.
-- Reads: bit_fields, weights. Parameters: word_count.
SELECT
    count(*) AS selected_count,
    (SELECT cast(sum(w.points) AS BIGINT) FROM weights AS w) AS total_points,
    cast(sum(points) AS BIGINT) AS selected_points,
    bit_or(CASE WHEN word = $word_index THEN field_mask ELSE 0 END) AS field_mask__word,
    bit_or(CASE WHEN word = $word_index THEN guard_mask ELSE 0 END) AS guard_mask__word
FROM bit_fields
