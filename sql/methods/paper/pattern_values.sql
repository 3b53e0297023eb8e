-- The values of the patterns, unpacked.
-- One row per pattern and selected attribute.
-- Reads: bit_fields, patterns, value_names. Parameters: word_count.
WITH unpacked AS (
    SELECT
        p.pattern_id,
        f.attribute_id,
        f.points,
        sum_over(CASE WHEN f.word = $word_index THEN p.codes__word & f.field_mask ELSE 0 END)
        // shift_left(1, f.bit_offset) AS code
    FROM patterns AS p
    CROSS JOIN bit_fields AS f
)

SELECT u.pattern_id, u.attribute_id, u.points, d.value_id, d.value, d.is_range
FROM unpacked AS u
INNER JOIN value_names AS d ON u.attribute_id = d.attribute_id AND u.code = d.code
