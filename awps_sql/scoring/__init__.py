"""Builds the SQL of every action, for Python, the stored macros, `awps sql` and exports."""
