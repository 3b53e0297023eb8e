-- The predicted class when no rule matches.
-- One row per model.
-- Reads: labels. Parameters: default_class_id.
SELECT class AS default_class
FROM labels
WHERE class_id = $default_class_id
