"""Replaces a Spark table with no transaction: the new one is complete before the old one is touched."""

import re

from ...compiler import Sql, as_subquery
from ...errors import DatabaseError, InputError
from ..session import Session

_FILE_FORMATS = re.compile(r"(parquet|orc|avro|json|csv|xml|delta)\b", re.I)


def swap_table(engine: Session, table: Sql, query: Sql) -> None:
    qualifiers = (engine.sql.parse_table_name(table) or [])[:-1]
    draft, old = (
        engine.sql.quote_name(*qualifiers, engine.generate_temp_name(stage))
        for stage in ("draft", "replaced")
    )
    columns, layout = _read_definition(engine, table)

    def sync_partitions(renamed: Sql) -> None:
        # They may still point into the old name's directory, from which DROP would then delete the new rows.
        if "\nPARTITIONED BY" in layout:
            engine.execute(t"REPAIR TABLE {renamed} SYNC PARTITIONS")

    try:
        same_columns = engine.get_column_types(as_subquery(query)) == engine.get_column_types(table)
        _write_draft(engine, draft, columns if same_columns else None, layout, query)
        engine.execute(t"ALTER TABLE {table} RENAME TO {old}")
        try:
            sync_partitions(old)
            engine.execute(t"ALTER TABLE {draft} RENAME TO {table}")
        except BaseException:
            engine.execute(t"ALTER TABLE {old} RENAME TO {table}")
            sync_partitions(table)
            raise
        engine.execute(t"DROP TABLE {old}")
    finally:
        engine.execute(t"DROP TABLE IF EXISTS {draft}")


def _write_draft(engine: Session, draft: Sql, columns: Sql | None, layout: Sql, query: Sql) -> None:
    if columns:
        engine.execute(t"CREATE TABLE {draft} ({columns}) USING {layout}")
    else:
        engine.execute(t"CREATE TABLE {draft} USING {layout} AS SELECT * FROM ({query}) AS q LIMIT 0")
    # Partitions that CREATE TABLE wrote would not follow the table to its new name.
    engine.execute(t"INSERT INTO {draft} BY NAME {query}")
    if layout.strip() == "parquet" and "CHAR(" not in (columns or ""):
        return
    # A partition's empty text comes back as NULL, CSV trims spaces, and CHAR adds them.
    names = [engine.sql.quote_name(name) for name in engine.get_column_types(draft)]
    row = engine.sql.render(t"CAST(struct({names}) AS STRING)")
    if engine.fetch_rows(t"SELECT {row} FROM ({query}) AS q EXCEPT SELECT {row} FROM {draft} LIMIT 1"):
        raise InputError(
            "the table's format, partitions or types would change some values: it is left as it was"
        )


def _read_definition(engine: Session, table: Sql) -> tuple[Sql, Sql]:
    """The column list and the text after USING in the table's CREATE statement."""
    [statement] = engine.fetch_rows(t"SHOW CREATE TABLE {table}")[0].values()
    head, _, layout = statement.partition(")\nUSING ")
    # A draft would share the old table's storage, and Spark clears that before it writes.
    if "\nLOCATION '" in layout or not _FILE_FORMATS.match(layout):
        raise DatabaseError(
            f"{table} has a location or a data source of its own, where Spark cannot replace rows without the"
            " risk of losing them: score into another table, then copy it with INSERT OVERWRITE"
        )
    if "*(redacted)" in layout:
        raise DatabaseError(
            f"{table} has a property that Spark hides, and would lose it: choose another table"
        )
    if "\nDEFAULT COLLATION" not in layout:
        # Spark writes its default out, and then cannot read an ORC table that names it.
        head = head.replace("STRING COLLATE UTF8_BINARY", "STRING")
    return Sql(head.partition(" (\n")[2]), Sql(layout)
