-- A row, if emptying this table would also empty one that is not its partition.
-- One row per such table, so one or none.
-- Parameters: table.
SELECT c.relname
FROM pg_catalog.pg_class AS c
WHERE
    c.oid = cast($table AS REGCLASS)
    AND (c.relkind = 'f' OR (c.relkind = 'r' AND c.oid IN (SELECT i.inhparent FROM pg_catalog.pg_inherits AS i)))
