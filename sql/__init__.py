"""The stage files, shipped as `awps_sql.sql`."""
