-- The privileges on a schema's tables, views, their columns, and functions, in the syntax of GRANT.
-- One row per object, privilege and grantee.
-- Parameters: schema.
WITH acls AS (
    SELECT
        relnamespace,
        cast(relname AS TEXT) AS name,
        '' AS column_list,
        coalesce(relacl, acldefault('r', relowner)) AS acl
    FROM pg_catalog.pg_class
    UNION ALL
    SELECT c.relnamespace, c.relname, ' (' || quote_ident(a.attname) || ')' AS column_list, a.attacl
    FROM pg_catalog.pg_class AS c
    INNER JOIN pg_catalog.pg_attribute AS a ON c.oid = a.attrelid AND NOT a.attisdropped
    UNION ALL
    SELECT
        pronamespace,
        'function ' || proname || '(' || oidvectortypes(proargtypes) || ')' AS name,
        '' AS column_list,
        coalesce(proacl, acldefault('f', proowner)) AS acl
    FROM pg_catalog.pg_proc
)

SELECT
    l.name,
    g.privilege_type || l.column_list AS privilege,
    CASE WHEN g.grantee = 0 THEN 'PUBLIC' ELSE cast(cast(g.grantee AS REGROLE) AS TEXT) END AS grantee,
    CASE WHEN g.is_grantable THEN ' WITH GRANT OPTION' ELSE '' END AS grant_option
FROM acls AS l
CROSS JOIN LATERAL aclexplode(l.acl) AS g
WHERE l.relnamespace = to_regnamespace(quote_ident($schema))
