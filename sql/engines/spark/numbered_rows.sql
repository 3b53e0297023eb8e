-- Numbers rows from 1 without gathering them in one partition, given the rows before each partition. Spark keeps a
-- row's number within its partition in the low 33 bits of its id, which 8589934591 masks.
-- One row per input row.
-- Parameters: offsets, rows.
SELECT
    array($offsets)[CAST(shiftright(awps_row_id, 33) AS INT)] + (awps_row_id & 8589934591) + 1 AS awps_row_id,
    s.* EXCEPT (awps_row_id)
FROM $rows AS s
