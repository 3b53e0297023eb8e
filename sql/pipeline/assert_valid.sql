-- The rows, or an error if `errors` has a message.
-- One row per row of `checked_rows`.
-- Reads: checked_rows, errors.
SELECT * FROM checked_rows
WHERE (
    SELECT CASE WHEN min(e.error_message) IS NULL THEN 1 ELSE raise_input_error(min(e.error_message)) END
    FROM errors AS e
) = 1
