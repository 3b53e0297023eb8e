-- The values of the first training rows in the shuffle.
-- One row per sampled row and attribute.
-- Reads: codes, numbered_rows. Parameters: sample_rows.
SELECT c.row_id, c.attribute_id, c.value_id, c.class_id
FROM codes AS c
INNER JOIN numbered_rows AS s ON c.row_id = s.row_id
WHERE s.number <= $sample_rows
