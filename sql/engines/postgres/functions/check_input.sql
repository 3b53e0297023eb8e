-- The body of `check_input`, which readies a transaction to run an action on rows of a type, and returns the id of the
-- fit whose tables it has locked.
-- A fragment: a PL/pgSQL block.
-- Parameters: attribute_names, check_input, info, labelled_actions, model_id, target, zoned_types.
DECLARE
    stored_id TEXT;
    missing_columns TEXT;
    relation OID := (SELECT t.typrelid FROM pg_catalog.pg_type AS t WHERE t.oid = source);
BEGIN
    IF relation = 0 THEN
        RAISE 'give a row, or name a table or a view by its row type, as in NULL::customers, not a value of type %',
            source;
    END IF;
    -- Waits for a refit that is being saved, and blocks the next.
    LOCK TABLE $info IN ACCESS SHARE MODE;
    SELECT i.model_id INTO stored_id FROM $info AS i;
    IF stored_id IS NULL THEN
        RAISE serialization_failure USING MESSAGE
            = 'the model was refitted, and this transaction''s isolation level hides the new one: try again';
    ELSIF stored_id <> $model_id THEN
        -- The refit replaced this function too.
        RETURN $check_input(action, source);
    END IF;
    SELECT string_agg('"' || required || '"', ', ') INTO missing_columns
    FROM unnest(ARRAY[$attribute_names, CASE WHEN action IN ($labelled_actions) THEN $target END]) AS required
    WHERE required IS NOT NULL AND cast(required AS NAME) NOT IN (
        SELECT a.attname FROM pg_catalog.pg_attribute AS a WHERE a.attrelid = relation
    );
    IF missing_columns IS NOT NULL THEN
        RAISE undefined_column USING MESSAGE = source || ' has no column ' || missing_columns;
    END IF;
    PERFORM set_config('TimeZone', 'UTC', TRUE)
    FROM pg_catalog.pg_attribute AS a
    WHERE a.attrelid = relation AND a.attname IN ($attribute_names) AND format_type(a.atttypid, NULL) IN ($zoned_types);
    RETURN stored_id;
END
