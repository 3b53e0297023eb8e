-- The input's columns, then the prediction. A positional join avoids sorting the wide rows.
-- One row per input row.
-- Parameters: input, input_columns, output_columns, predictions.
SELECT $input_columns, $output_columns
FROM $input AS i
POSITIONAL JOIN (
    SELECT * FROM $predictions
    ORDER BY row_id
) AS a
WHERE CASE
    -- Once a caller's LIMIT is met, the input stops and the remaining predictions are unmatched.
    WHEN i.awps_row_id IS NULL THEN FALSE
    WHEN i.awps_row_id = a.row_id THEN TRUE
    ELSE error('awps: the predictions are misaligned with the input rows')
END
