-- The tables, views and table macros that a name could resolve to, in order of precedence.
-- One row per table, view or macro.
-- Parameters: include_macros, name.
WITH entries AS (
    SELECT database_name, schema_name, table_name AS entry_name, NULL AS query, comment FROM duckdb_tables()
    UNION ALL
    SELECT database_name, schema_name, view_name, sql, NULL FROM duckdb_views()
    UNION ALL
    SELECT database_name, schema_name, function_name, macro_definition, NULL FROM duckdb_functions()
    WHERE $include_macros AND function_type = 'table_macro'
)

SELECT
    e.database_name AS db, e.schema_name AS schema, e.entry_name AS name, e.query, e.comment,
    e.query IS NULL AND d.type = 'duckdb' AS is_native_table,
    in_search_path(e.database_name, e.schema_name) AS is_in_search_path
FROM entries AS e
INNER JOIN duckdb_databases() AS d ON e.database_name = d.database_name
WHERE lower(e.entry_name) = $name
ORDER BY e.database_name = 'temp' DESC, e.database_name = current_database() DESC, e.query IS NULL DESC
