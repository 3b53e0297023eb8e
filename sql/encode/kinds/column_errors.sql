-- Why a column cannot be used for training, or NULL.
-- One row per attribute.
-- Reads: kinds.
SELECT
    CASE
        WHEN longest > $MAX_CELL_CHARACTERS
            THEN
                'column "' || attribute || '" has a value of ' || as_text(longest)
                || ' characters; the limit is ' || $MAX_CELL_TEXT || '. Leave it out with --exclude'
        WHEN unparsable_value IS NOT NULL
            THEN
                'column "' || attribute || '" holds numbers or dates, but also the text "' || left(unparsable_value, 80)
                || '": correct that value, or name the column in --categorical (in Python, categorical=)'
        WHEN count(exclusion_reason) OVER () = count(*) OVER ()
            THEN
                'every column is left out, such as "' || attribute || '" (' || exclusion_reason
                || '): to learn from one anyway, name it in --include'
    END AS error_message
FROM kinds
