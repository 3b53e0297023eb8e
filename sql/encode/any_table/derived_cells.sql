-- The number of each derived attribute. Only a code has a raw value.
-- One row per input row and derived attribute.
-- Reads: derived, operand_cells. Parameters: derived_number.
SELECT
    a.row_id, d.attribute_id, d.operation = 'category' AS is_category, $derived_number AS number,
    CASE WHEN d.operation = 'category' THEN a.raw_value END AS raw_value
FROM derived AS d
INNER JOIN operand_cells AS a ON d.left_id = a.attribute_id
INNER JOIN operand_cells AS b ON d.right_id = b.attribute_id AND a.row_id = b.row_id
