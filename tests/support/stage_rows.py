"""Literal rows into a stage, and its rows back out."""


def create_table(run, columns, rows):
    return run.materialize_query("literal", run.sql.select_values(columns.split(), rows))


def fetch_rows(run, relation):
    return run.engine.fetch_rows(run.sql.select_all(relation))
