-- The codes, with each fine bin replaced by the merged bin that holds it.
-- One row per row and attribute.
-- Reads: bin_mapping, codes.
SELECT c.row_id, c.attribute_id, coalesce(m.coarse_id, 0) AS value_id, 0 AS sub_bin, c.is_missing
FROM codes AS c
LEFT JOIN bin_mapping AS m ON c.value_id = m.value_id
