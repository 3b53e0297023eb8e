-- Each row's bins, with a column per attribute that has splits.
-- One row per training or validation row, identified by its shuffle rank.
-- Reads: fit_rows, wide_codes. Parameters: bin_columns, bin_expressions.
WITH bins AS (
    SELECT row_id, $bin_expressions FROM wide_codes
)

SELECT r.shuffle_rank AS row_id, $bin_columns
FROM bins AS b
INNER JOIN fit_rows AS r ON b.row_id = r.row_id
