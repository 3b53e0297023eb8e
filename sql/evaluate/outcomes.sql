-- Actual beside predicted class. Rows with no label or no weight are left out.
-- A table that is measured whole is segment 0.
-- One row per labelled row.
-- Reads: fields, predicted_classes, true_labels. Parameters: row_weight, segment_id.
SELECT f.row_id, $segment_id AS segment_id, t.class_id AS actual_id, p.class_id AS predicted_id, $row_weight AS weight
FROM fields AS f
INNER JOIN true_labels AS t ON as_text(f.label) = t.raw_value
INNER JOIN predicted_classes AS p ON f.row_id = p.row_id
WHERE $row_weight > 0
