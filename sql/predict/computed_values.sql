-- The codes, with the computed value of a derived attribute or date part as its raw value.
-- One row per input row and attribute.
-- Reads: codes, parsed_fields. Parameters: cells.
SELECT
    c.row_id, c.attribute_id, c.value_id, c.sub_bin, c.is_missing, c.is_out_of_range, c.is_after_range,
    coalesce(v.raw_value, c.raw_value) AS raw_value
FROM codes AS c
LEFT JOIN (SELECT f.row_id, $cells FROM parsed_fields AS f) AS v
    ON c.row_id = v.row_id AND c.attribute_id = v.attribute_id
