-- encode/kinds/raw_value_counts.sql in effective rows, for the significance tests of MDL binning and of date parts.
-- One row per attribute, raw value and label.
-- Reads: cells.
SELECT attribute_id, raw_value, typed_number, label, sum(weight) AS row_count
FROM cells
GROUP BY attribute_id, raw_value, typed_number, label
