-- The values of the training rows, each with its row's class and rank in the shuffle.
-- One row per training row and attribute.
-- Reads: row_codes, shuffle.
SELECT c.row_id, c.attribute_id, c.value_id, c.is_missing, d.class_id, d.shuffle_rank, d.weight
FROM row_codes AS c
INNER JOIN shuffle AS d ON c.row_id = d.row_id
