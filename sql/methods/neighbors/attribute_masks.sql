-- Which bits of a signature belong to each attribute.
-- One row per attribute that has bits.
-- Reads: split_bits. Parameters: word_count.
SELECT attribute_id, count(*) AS bit_count, bit_or(CASE WHEN word = $word_index THEN bit ELSE 0 END) AS mask__word
FROM split_bits
GROUP BY attribute_id
