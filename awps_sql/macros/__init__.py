"""`awps_fit`, `awps_predict` and the other DuckDB macros that need no Python."""
