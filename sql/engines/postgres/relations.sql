-- The tables and views that a name could resolve to.
-- One row per table or view.
-- Parameters: database, name, schema.
SELECT c.relkind IN ('v', 'm') AS is_view
FROM pg_catalog.pg_class AS c
INNER JOIN pg_catalog.pg_namespace AS n ON c.relnamespace = n.oid
WHERE
    c.relkind IN ('r', 'p', 'f', 'v', 'm') AND c.relname = cast($name AS NAME)
    AND coalesce(n.nspname = $schema, pg_catalog.pg_table_is_visible(c.oid))
    AND coalesce(current_database() = $database, true)
