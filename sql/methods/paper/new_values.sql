-- The rows to score, with the value names of `training_patterns`. An unseen value is NULL, and matches nothing.
-- One row per input row and attribute.
-- Reads: codes, kinds, value_names.
SELECT c.row_id, k.attribute, v.value
FROM codes AS c
INNER JOIN kinds AS k ON c.attribute_id = k.attribute_id
LEFT JOIN value_names AS v ON c.value_id = v.value_id
