-- Encoded rows as a long table. Value 0 is one unseen in training, and matches nothing. `is_out_of_range` is 1 for a
-- number outside the training range, and `is_after_range` for a date after it, which is expected.
-- One row per input row and attribute.
-- Reads: encoded. Parameters: cells.
SELECT
    c.*,
    cast(shift_right(code, $VALUE_SHIFT) AS INTEGER) AS value_id,
    cast(shift_right(code, $FLAG_BITS) & ($SUB_BINS_PER_BIN - 1) AS INTEGER) AS sub_bin,
    (code & $MISSING_FLAG) > 0 AS is_missing,
    code & $OUT_OF_RANGE_FLAG AS is_out_of_range,
    indicator((code & $AFTER_RANGE_FLAG) > 0) AS is_after_range
FROM (SELECT e.row_id, $cells FROM encoded AS e) AS c
