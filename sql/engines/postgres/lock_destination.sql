-- Locks a name rather than a table, which may not exist yet. The schema is left out, so that every way to write
-- the name takes the same lock, and a partition uses the name of its root table.
-- One row per call.
-- Parameters: table.
SELECT pg_advisory_xact_lock(hashtext('awps-sql'), hashtext(cast(parts[cardinality(parts)] AS NAME)))
FROM parse_ident(coalesce(cast(pg_partition_root(to_regclass($table)) AS TEXT), $table)) AS parts
