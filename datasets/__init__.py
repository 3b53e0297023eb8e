"""The example tables, shipped as `awps_sql.datasets`."""
