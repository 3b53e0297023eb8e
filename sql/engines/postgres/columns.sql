-- A table's columns as in its definition, and whether dropping one would drop more than its default
-- and its NOT NULL, which is a constraint from PostgreSQL 18 on.
-- One row per column.
-- Parameters: table.
SELECT
    a.attname AS name,
    format_type(a.atttypid, a.atttypmod) AS type,
    coalesce(' COLLATE ' || cast(nullif(a.attcollation, 0) AS REGCOLLATION), '') AS collate_clause,
    a.attnum IN (
        SELECT d.refobjsubid
        FROM pg_catalog.pg_depend AS d
        WHERE
            d.refclassid = cast('pg_class' AS REGCLASS) AND d.refobjid = cast($table AS REGCLASS)
            AND d.deptype = 'a' AND d.classid <> cast('pg_attrdef' AS REGCLASS)
            AND NOT EXISTS (
                SELECT 1 FROM pg_catalog.pg_constraint AS c
                WHERE d.classid = c.tableoid AND d.objid = c.oid AND c.contype = 'n'
            )
    ) AS has_dependents
FROM pg_catalog.pg_attribute AS a
WHERE a.attrelid = cast($table AS REGCLASS) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum
