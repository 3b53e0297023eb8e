-- The body of the function for one action. Its first argument is a row to score, even one whose fields are all NULL,
-- or a NULL of a table's row type, which names the table.
-- A fragment: a PL/pgSQL block.
-- Parameters: action, arguments, check_input, checks, has_row_function, model_id, query_of, row_function,
-- row_parameter, schema, search_path, source_marker.
DECLARE
    caller_search_path TEXT := pg_catalog.current_setting('search_path');
    caller_time_zone TEXT := pg_catalog.current_setting('TimeZone');
    query TEXT;
BEGIN
    PERFORM pg_catalog.set_config('search_path', $search_path, TRUE);
    IF NOT (
        SELECT bool_or(n.nspname = $schema)
        FROM pg_proc AS p
        INNER JOIN pg_namespace AS n ON p.pronamespace = n.oid
        WHERE p.proname = 'predict' AND strpos(p.prosrc, $model_id) > 0
    ) THEN
        RAISE 'this function reads the schema "%", which was renamed: refit the model, or rename it back', $schema;
    END IF;
    $checks
    IF $has_row_function AND num_nulls($1) = 0 AND $check_input($action, pg_typeof($1)) = $model_id THEN
        RETURN QUERY SELECT * FROM $row_function($arguments, $1);
    ELSE
        query := $query_of($action, pg_typeof($1));
        RETURN QUERY EXECUTE overlay(
            query PLACING CASE WHEN num_nulls($1) = 1 THEN cast(pg_typeof($1) AS TEXT) ELSE $row_parameter END
            FROM strpos(query, $source_marker) FOR length($source_marker)
        ) USING $arguments, $1;
    END IF;
    PERFORM set_config('search_path', caller_search_path, TRUE), set_config('TimeZone', caller_time_zone, TRUE);
EXCEPTION WHEN invalid_text_representation THEN
    -- Re-raised, so that the whole query is not printed as its context.
    RAISE invalid_text_representation USING MESSAGE = coalesce(substring(SQLERRM FROM '"(awps: .*)"'), SQLERRM);
END
