-- Every object that DROP SCHEMA CASCADE would drop.
-- One row per object.
-- Parameters: schema.
SELECT name, replace(t.table_type, 'BASE ', '') AS kind
FROM (
    SELECT table_catalog AS db, table_schema AS schema_name, table_name AS name FROM information_schema.tables
    UNION ALL
    SELECT database_name, schema_name, replace(function_type, '_', ' ') || ' ' || function_name AS name
    FROM duckdb_functions()
    UNION ALL
    SELECT database_name, schema_name, 'sequence ' || sequence_name AS name FROM duckdb_sequences()
    UNION ALL
    SELECT database_name, schema_name, 'type ' || type_name AS name FROM duckdb_types()
    UNION ALL
    SELECT database_name, schema_name, 'index ' || index_name AS name FROM duckdb_indexes()
    UNION ALL
    SELECT database_name, schema_name, 'trigger ' || trigger_name AS name FROM duckdb_triggers()
    UNION ALL
    SELECT database_name, parent_schema, 'schema ' || schema_name AS name FROM duckdb_schemas()
) AS objects
LEFT JOIN information_schema.tables AS t
    ON db = t.table_catalog AND schema_name = t.table_schema AND name = t.table_name
WHERE db = current_database() AND schema_name = $schema
