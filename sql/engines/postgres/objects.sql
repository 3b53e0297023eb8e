-- Every object that DROP SCHEMA CASCADE would drop: the schema's members, and their tables' dependents.
-- One row per object.
-- Parameters: schema.
WITH members AS (
    SELECT d.classid, d.objid, n.oid AS schema_id
    FROM pg_catalog.pg_depend AS d
    INNER JOIN pg_catalog.pg_namespace AS n ON d.refobjid = n.oid
    WHERE
        d.refclassid = cast('pg_namespace' AS REGCLASS) AND d.classid <> cast('pg_default_acl' AS REGCLASS)
        AND n.nspname = $schema
),

all_objects AS (
    SELECT * FROM members
    UNION
    SELECT d.classid, d.objid, m.schema_id
    FROM members AS m
    INNER JOIN pg_catalog.pg_depend AS d ON m.classid = d.refclassid AND m.objid = d.refobjid
    -- A view's own rule depends on it in the same way.
    WHERE d.deptype = 'a' AND (d.classid, d.objid) NOT IN (
        SELECT r.tableoid, r.oid FROM pg_catalog.pg_rewrite AS r
        WHERE r.rulename = '_RETURN'
    )
)

SELECT
    coalesce(
        cast(c.relname AS TEXT),
        'function ' || p.proname || '(' || oidvectortypes(p.proargtypes) || ')',
        pg_describe_object(e.classid, e.objid, 0)
    ) AS name,
    e.objid AS oid,
    upper(o.type) AS kind,
    o.identity,
    cast(cast(coalesce(c.relowner, p.proowner) AS REGROLE) AS TEXT) AS owner,
    CASE WHEN c.relkind = 'v' THEN array_to_string(c.reloptions, ', ') END AS options,
    c.relrowsecurity AS has_row_security,
    has_schema_privilege(e.schema_id, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS is_readable
FROM all_objects AS e
CROSS JOIN LATERAL pg_identify_object(e.classid, e.objid, 0) AS o
LEFT JOIN pg_catalog.pg_class AS c
    ON e.classid = c.tableoid AND e.objid = c.oid AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
LEFT JOIN pg_catalog.pg_proc AS p ON e.classid = p.tableoid AND e.objid = p.oid
