"""Aliases a source's columns as the fields that stages read."""

from collections.abc import Iterable, Mapping

from ..compiler import Dialect, Relation, Sql, join_balanced


def select_fields(sql: Dialect, rows: Relation, cells: Mapping[str, Sql], row_id: str = "awps_row_id") -> Sql:
    """`cells` are expressions over the numbered `rows`, whose alias is `s`."""
    fields = sql.alias_columns({"row_id": sql.quote_name("s", row_id), **cells})
    return sql.render(t"SELECT {fields} FROM {rows} AS s{Sql(sql.fence)}")


def build_sort_key(sql: Dialect, field: Sql) -> Sql:
    """Orders a field of any type identically on every engine."""
    return sql.translate(t"in_byte_order(coalesce(casefold_text(as_text({field})), ''))")


def build_row_text(sql: Dialect, texts: Iterable[Sql]) -> Sql:
    """Concatenates non-NULL texts. PostgreSQL's `concat_ws` takes at most 100 arguments."""
    return join_balanced([sql.render(t"chr(31) || {text}") for text in texts], "||")
