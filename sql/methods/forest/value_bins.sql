-- Each value's bin ordinal, shifted into its attribute's bit field.
-- One row per value.
-- Reads: bin_ordinals, bit_fields. Parameters: word_count.
SELECT o.value_id, shift_left(o.bin_ordinal, f.bit_offset) & f.mask__word AS packed_bins__word
FROM bin_ordinals AS o
INNER JOIN bit_fields AS f ON o.attribute_id = f.attribute_id
WHERE o.value_id > 0
