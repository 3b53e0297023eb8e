-- Creates the actions' functions. Each declares the columns of an empty table that its query makes. One that exists is
-- dropped only if those change, which a user's view of it prevents.
-- A fragment: a PL/pgSQL block.
-- Parameters: empty_input, empty_input_name, functions, input_columns, null_arguments, query_of, result_table,
-- result_table_name, source_marker.
DECLARE
    f RECORD;
    previous_action TEXT;
    query TEXT;
    result_columns TEXT;
    definition TEXT;
BEGIN
    CREATE TABLE $empty_input ($input_columns);
    FOR f IN SELECT * FROM (VALUES $functions) AS v (action, identity, header, implementation) LOOP
        IF f.action IS DISTINCT FROM previous_action THEN
            query := $query_of(f.action, $empty_input_name);
            query := overlay(
                query PLACING $empty_input_name FROM strpos(query, $source_marker) FOR length($source_marker)
            );
            EXECUTE 'CREATE TABLE ' || $result_table_name || ' AS ' || query || ' WITH NO DATA' USING $null_arguments;
            SELECT string_agg(
                CASE
                    WHEN a.attname = '__awps_row__' THEN 'input_row anyelement'
                    ELSE quote_ident(a.attname) || ' ' || format_type(a.atttypid, NULL)
                END, ', ' ORDER BY a.attnum
            ) INTO result_columns
            FROM pg_catalog.pg_attribute AS a
            WHERE a.attrelid = to_regclass($result_table_name) AND a.attnum > 0;
            DROP TABLE $result_table;
            previous_action := f.action;
        END IF;
        definition := 'CREATE OR REPLACE FUNCTION ' || f.header || ' RETURNS TABLE (' || result_columns || ') '
            || f.implementation;
        BEGIN
            EXECUTE definition;
        EXCEPTION WHEN invalid_function_definition THEN
            EXECUTE 'DROP FUNCTION ' || f.identity;
            EXECUTE definition;
        END;
    END LOOP;
    DROP TABLE $empty_input;
END
