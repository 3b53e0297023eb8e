-- A table's or view's full name, and where its rows come from: a view's SELECT, or a table's partitions.
-- One row per table or view of that name.
-- Parameters: name, schema.
SELECT
    ARRAY[n.nspname, c.relname] AS full_name,
    array(
        SELECT pg_catalog.pg_get_viewdef(c.oid)
        WHERE c.relkind IN ('v', 'm')
        UNION ALL
        SELECT cast(cast(i.inhrelid AS REGCLASS) AS TEXT) FROM pg_catalog.pg_inherits AS i
        WHERE i.inhparent = c.oid
    ) AS sources
FROM pg_catalog.pg_class AS c
INNER JOIN pg_catalog.pg_namespace AS n ON c.relnamespace = n.oid
WHERE c.relname = cast($name AS NAME) AND coalesce(n.nspname = $schema, pg_catalog.pg_table_is_visible(c.oid))
