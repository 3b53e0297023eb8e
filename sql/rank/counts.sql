-- How many training rows have each value and class, or their summed weight. Every score comes from these.
-- One row per value and class that occur together.
-- Reads: codes. Parameters: is_weighted, weight_column.
SELECT
    attribute_id, value_id, class_id, CASE WHEN $is_weighted THEN sum($weight_column) ELSE count(*) END AS row_count
FROM codes
GROUP BY attribute_id, value_id, class_id
