-- The label of each row to evaluate. The model's `predicted_` column has the target's name.
-- One row per input row.
-- Parameters: column_names, input, is_enabled, model_row.
WITH target_name AS (
    SELECT substr(alias(COLUMNS(*)), len('predicted_') + 1) AS name
    FROM (SELECT COLUMNS('^predicted_.*') FROM $model_row)
),

target_column AS (
    SELECT
        coalesce(min(n.column_index), error('awps: the input has no target column "' || min(s.name) || '"'))
            AS column_index
    FROM target_name AS s
    LEFT JOIN $column_names AS n ON lower(trim(s.name)) = n.folded_name
)

SELECT i.row_id, i.cells[f.column_index] AS label
FROM (
    SELECT awps_row_id AS row_id, [unpack(cast(COLUMNS(*) AS VARCHAR) COLLATE "C")] AS cells FROM $input
    WHERE $is_enabled
) AS i
CROSS JOIN target_column AS f
