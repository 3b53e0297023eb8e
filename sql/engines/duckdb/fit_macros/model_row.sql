-- The model that a macro was given, or an error if it cannot be read. The defaults are for older formats.
-- One row per model.
-- Parameters: default_columns, format_version.
SELECT m.*, $default_columns
FROM (
    SELECT
        CASE
            WHEN count(*) <> 1 THEN error('awps: a model is a table of one row, and this has ' || count(*))
            WHEN max(format_version) <= $format_version THEN true
            ELSE error('awps: this model was stored by a newer release: run awps install again')
        END AS is_readable
    FROM query_table(model)
) AS checked
LEFT JOIN query_table(model) AS m ON true
WHERE checked.is_readable
