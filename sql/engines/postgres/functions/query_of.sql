-- The body of `query_of`, which writes an action's query for rows of a type, with a marker in place of their source.
-- The query holds one fit's constants, and may only run on that fit's tables.
-- A fragment: a PL/pgSQL block.
-- Parameters: check_input, encoder, model_id, query_branches, query_of.
DECLARE
    encoder TEXT;
BEGIN
    IF $check_input(action, source) <> $model_id THEN
        -- A refit replaced this function meanwhile.
        RETURN $query_of(action, source);
    END IF;
    encoder := $encoder;
    CASE action
        $query_branches
        ELSE RAISE 'this model has no action "%" in SQL', action;
    END CASE;
END
