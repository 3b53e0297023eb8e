-- The rows in each partition. `awps_row_id` is monotonically_increasing_id(): the partition in its high bits, and
-- the row's number within it in the low 33.
-- One row per partition.
-- Parameters: rows.
SELECT shiftright(awps_row_id, 33) AS partition_id, count(*) AS row_count
FROM $rows
GROUP BY 1
