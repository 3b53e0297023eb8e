-- The views and macros that may read a schema that is being renamed: those of this database, and temporary ones.
-- One row per view or macro.
-- Parameters: new_schema, schema.
WITH definitions AS (
    SELECT database_name, schema_name, view_name AS name, view_oid AS oid, TRUE AS is_view, comment, sql AS definition
    FROM duckdb_views()
    WHERE NOT internal
    UNION ALL
    SELECT database_name, schema_name, function_name, function_oid, FALSE AS is_view, comment, macro_definition
    FROM duckdb_functions()
    WHERE NOT internal
)

SELECT database_name AS db, schema_name AS schema, name, oid, is_view, comment, definition
FROM definitions
WHERE
    database_name IN (current_database(), 'temp') AND schema_name NOT IN ($schema, $new_schema)
    AND contains(lower(definition), 'awps_')
ORDER BY oid
