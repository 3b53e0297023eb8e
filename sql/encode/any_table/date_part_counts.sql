-- The `raw_value_counts` of the date parts.
-- One row per attribute, raw value and label.
-- Reads: date_part_values, raw_value_counts.
SELECT p.attribute_id, p.raw_value, c.typed_number, c.label, cast(sum(c.row_count) AS BIGINT) AS row_count
FROM raw_value_counts AS c
INNER JOIN date_part_values AS p ON c.attribute_id = p.column_id AND c.raw_value = p.column_value
GROUP BY p.attribute_id, p.raw_value, c.typed_number, c.label
