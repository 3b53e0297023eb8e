"""The settings in force during one PostgreSQL transaction, and inside a model's function."""

SETTINGS = {
    # Compiling a stage's long expressions takes longer than running them.
    "jit": "off",
    # Row counts of intermediate results are estimates, and a nested loop on a wrong one is quadratic.
    # Hashing is safe whatever the counts; the planner still loops or sorts where it must.
    "enable_nestloop": "off",
    "enable_mergejoin": "off",
    "enable_sort": "off",
    "enable_incremental_sort": "off",
    "work_mem": "128MB",
    # A stage does much work for each row that it reads.
    "min_parallel_table_scan_size": "1MB",
    # Any lower, and workers would pass on their unnested rows rather than sum them.
    "parallel_tuple_cost": "0.08",
    # A small sample is enough to choose the side of a hash join.
    "default_statistics_target": "10",
    # Rows are numbered in the order of a scan, which would otherwise start wherever another one is.
    "synchronize_seqscans": "off",
    # Cells are read through their text.
    "extra_float_digits": "3",
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "bytea_output": "hex",
    "lc_monetary": "C",
    # These change how a statement is read, and how the catalog formats a type.
    "standard_conforming_strings": "on",
    "transform_null_equals": "off",
    "quote_all_identifiers": "off",
    "client_min_messages": "warning",
}
# The caller's path, on which their own names are found. When it does not name pg_catalog, that comes first.
SEARCH_PATH = (
    "pg_catalog.regexp_replace(pg_catalog.current_setting('search_path'), 'pg_catalog', 'pg_', 'gi')"
)
# A timestamp is read as an instant in any time zone. These types are read as text, which must be in UTC.
ZONED_TYPES = ("tstzrange", "tstzmultirange", "timestamp with time zone[]")
