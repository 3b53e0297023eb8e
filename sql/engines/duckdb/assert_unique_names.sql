-- The predictions, or an error if the input has a column of the same name: DuckDB would silently rename the second.
-- One row per input row.
-- Parameters: input, output_names, predictions.
SELECT * FROM $predictions
WHERE (
    SELECT
        CASE
            WHEN len(collisions) = 0 THEN true
            ELSE error('awps: the input already has a column "' || collisions[1] || '": pass prefix := ''new_''')
        END
    FROM (
        SELECT list_intersect([unpack(lower(alias(COLUMNS(*))))], [$output_names]) AS collisions
        FROM (SELECT count(COLUMNS(*)) FROM (SELECT * FROM $input LIMIT 0))
    )
)
