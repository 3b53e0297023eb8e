-- The scores of the model that a macro's argument names.
-- One row per input row and class.
-- Parameters: model_name, rows_name.
SELECT * FROM query(
    CASE
        WHEN regexp_matches($model_name, '.@[0-9]+$')
            THEN error('awps: an earlier version has no macros: print the query with awps sql NAME evaluate --against')
        ELSE 'FROM "awps_' || replace($model_name, '"', '""') || '".scores(''' || $rows_name || ''')'
    END
)
