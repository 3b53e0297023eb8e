-- The raw value that each date part would have in a column of its own.
-- One row per date part and raw value of that date.
-- Reads: date_attributes, raw_value_counts. Parameters: part_value.
WITH dates AS (
    SELECT DISTINCT attribute_id, raw_value FROM raw_value_counts
    WHERE attribute_id IN (SELECT a.column_id FROM date_attributes AS a)
)

SELECT d.column_id, s.raw_value AS column_value, d.attribute_id, coalesce($part_value, '') AS raw_value
FROM dates AS s
INNER JOIN date_attributes AS d ON s.attribute_id = d.column_id
