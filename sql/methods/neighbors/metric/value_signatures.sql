-- Each value's signature bits, its bin ordinal in its attribute's bit field, and its surprisal, -ln(frequency).
-- One row per value, and one for each attribute's unseen values.
-- Reads: bin_ordinals, bit_fields, embeddings, split_bits. Parameters: training_rows, word_count.
WITH ordinal_bits AS (
    SELECT
        e.attribute_id, e.bin_ordinal, bit_or(CASE WHEN b.word = $word_index THEN b.bit ELSE 0 END) AS signature__word
    FROM embeddings AS e
    INNER JOIN split_bits AS b
        ON e.attribute_id = b.attribute_id AND e.dimension = b.dimension AND e.coordinate > b.coordinate
    GROUP BY e.attribute_id, e.bin_ordinal
)

SELECT
    o.value_id,
    quantize(ln($training_rows / (sum(o.row_count) OVER (PARTITION BY o.attribute_id, o.bin_ordinal) + 0.5)))
        AS surprisal,
    coalesce(b.signature__word, 0) AS signature__word,
    coalesce(shift_left(o.bin_ordinal, f.bit_offset) & f.mask__word, 0) AS packed_bins__word
FROM bin_ordinals AS o
LEFT JOIN ordinal_bits AS b ON o.attribute_id = b.attribute_id AND o.bin_ordinal = b.bin_ordinal
LEFT JOIN bit_fields AS f ON o.attribute_id = f.attribute_id
