-- The value at each bin ordinal, as the user wrote it.
-- One row per attribute and bin ordinal above 0.
-- Reads: bin_ordinals, domain.
SELECT b.attribute_id, b.bin_ordinal, min(d.value) AS value, bool_or(d.is_range) AS is_range
FROM bin_ordinals AS b
INNER JOIN domain AS d ON b.value_id = d.value_id
WHERE b.bin_ordinal > 0
GROUP BY b.attribute_id, b.bin_ordinal
