-- The encoder as a join, for cells whose columns are unknown until the query runs. A date also gives its date parts.
-- One row per input row and attribute.
-- Reads: cells, raw_value_codes.
SELECT
    c.row_id, s.attribute_id, s.value_id, s.sub_bin, s.is_missing, s.is_out_of_range, s.is_after_range,
    CASE WHEN s.attribute_id = c.attribute_id THEN c.full_text ELSE s.raw_value END AS raw_value
FROM cells AS c
INNER JOIN raw_value_codes AS s ON c.attribute_id = s.column_id AND c.raw_value = s.column_value
