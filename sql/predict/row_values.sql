-- Each scored cell as an explanation shows it: its bin or category. An unseen value is shown exactly, and one outside
-- the training range as in own_values.sql.
-- One row per input row and attribute.
-- Reads: own_values.
SELECT
    row_id,
    attribute_id,
    value_id,
    attribute,
    CASE
        WHEN value_id = 0 AND NOT is_missing THEN trim_whitespace(raw_value)
        WHEN is_missing OR is_out_of_range + is_after_range > 0 THEN own_value
        ELSE bin
    END AS value
FROM own_values
