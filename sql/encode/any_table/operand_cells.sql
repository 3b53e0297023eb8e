-- The number of each cell of an operand, or NULL if it is missing.
-- One row per input row and operand.
-- Reads: cells, keyed_values.
SELECT c.row_id, c.attribute_id, c.raw_value, CASE WHEN v.key = '#' THEN v.number END AS number
FROM cells AS c
INNER JOIN keyed_values AS v ON c.attribute_id = v.attribute_id AND c.raw_value = v.raw_value
