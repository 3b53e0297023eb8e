-- The positions, names and types of a row's columns, as one text.
-- A fragment: a subquery of one value.
-- Parameters: row.
SELECT cast(array_agg((a.attnum, a.attname, a.atttypid, a.atttypmod, a.attcollation)) AS TEXT)
FROM pg_catalog.pg_attribute AS a
WHERE a.attnum > 0 AND a.attrelid = (
    SELECT t.typrelid FROM pg_catalog.pg_type AS t
    WHERE t.oid = pg_typeof($row)
)
