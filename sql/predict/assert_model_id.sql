-- The rows, or an error if the model's tables are not those that this query was generated for: after a refit, or where
-- a macro is called from another database that has a model of the same name.
-- One row per input row.
-- Reads: encoded, info. Parameters: model_id.
SELECT * FROM encoded
WHERE (
    SELECT
        CASE
            WHEN min(i.model_id) = $model_id THEN 1
            ELSE raise_input_error(
                'this SQL is for another fit: print it again, or USE the database of its model first'
            )
        END
    FROM info AS i
) = 1
