-- How often each raw value occurs with each label. NULL has the raw value ''.
-- One row per attribute, raw value and label.
-- Reads: cells.
SELECT attribute_id, raw_value, typed_number, label, count(*) AS row_count
FROM cells
GROUP BY attribute_id, raw_value, typed_number, label
