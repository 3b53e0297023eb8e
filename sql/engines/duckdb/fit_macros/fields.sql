-- The label of each row, or an error if the input has no target column. cells.sql reads the other columns.
-- One row per input row.
-- Parameters: id_and_label, input, names.
SELECT row_id, label, cast(NULL AS VARCHAR) AS row_key
FROM (SELECT $id_and_label, NULL AS no_label FROM $input) AS f (row_id, label)
WHERE (
    SELECT CASE WHEN count(*) > 0 THEN TRUE ELSE error('awps: the input has no target column "' || target || '"') END
    FROM $names
    WHERE folded_name = lower(trim(target))
)
