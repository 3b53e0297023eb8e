-- How often each value occurs among the rows to score.
-- One row per attribute, value and combination of flags.
-- Reads: codes.
SELECT attribute_id, value_id, is_missing, is_out_of_range, is_after_range, count(*) AS row_count
FROM codes
GROUP BY attribute_id, value_id, is_missing, is_out_of_range, is_after_range
