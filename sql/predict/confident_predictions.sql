-- The predictions, with a NULL class where the confidence is below the minimum. A row that reaches the threshold keeps
-- its class.
-- One row per input row.
-- Reads: predictions. Parameters: min_confidence, passthrough_columns, threshold.
SELECT
    CASE
        WHEN confidence < cast($min_confidence AS DOUBLE)
            THEN CASE WHEN positive_probability >= cast($threshold AS DOUBLE) THEN class END
        ELSE class
    END AS class,
    confidence,
    $passthrough_columns
FROM predictions
