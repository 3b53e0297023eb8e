-- The classes of either model. Those that only the other has come after this model's.
-- One row per class.
-- Reads: labels, matched_classes. Parameters: class_count.
SELECT class_id, raw_value, key FROM labels
UNION ALL
SELECT $class_count - class_id AS class_id, min(raw_value) AS raw_value, label_key(min(raw_value)) AS key
FROM matched_classes
WHERE class_id < 0
GROUP BY class_id
