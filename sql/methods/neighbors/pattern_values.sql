-- The values of patterns, unpacked.
-- One row per pattern and attribute that has a bit field.
-- Reads: bin_names, bit_fields, patterns. Parameters: word_count.
WITH unpacked AS (
    SELECT
        p.pattern_id, f.attribute_id,
        shift_right(sum_over(p.packed_bins__word & f.mask__word), f.bit_offset) AS bin_ordinal
    FROM patterns AS p
    CROSS JOIN bit_fields AS f
)

SELECT
    u.pattern_id, u.attribute_id, coalesce(n.value, '(a rare value)') AS value, coalesce(n.is_range, false) AS is_range
FROM unpacked AS u
LEFT JOIN bin_names AS n ON u.attribute_id = n.attribute_id AND u.bin_ordinal = n.bin_ordinal
