-- A whole model, with its tables as lists. The empty `predicted_` column carries the target's name and type to
-- awps_predict.
-- One row per model.
-- Parameters: format_version, id_and_label, input, is_valid, model_columns.
SELECT
    CASE WHEN $is_valid THEN method END AS method_name,
    $format_version AS format_version,
    named.* EXCLUDE (predicted_awps_row_id),
    $model_columns
FROM (
    SELECT first(COLUMNS(*)) AS 'predicted_\0'
    FROM (SELECT $id_and_label FROM $input LIMIT 0)
) AS named
