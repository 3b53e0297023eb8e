"""Looks values up in a small table with no join per value: the table is joined to each row as arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ...compiler import Relation, Sql, join
from ...pipeline import Runner

# From a column's name and an index that counts from 1, to an expression for that element.
type Lookup = Callable[[str, Sql], Sql]


def join_lookup_rows(
    run: Runner, rows: Relation, lookup_rows: Relation, names: Sequence[str]
) -> tuple[Relation, Lookup]:
    """`lookup_rows` has the columns `names`, and a `lookup_index` to order them by."""
    sql = run.sql
    columns = {name: sql.quote_name(name) for name in names}
    struct = sql.pack_struct(list(columns.values())) if len(columns) > 1 else None
    rows, arrays = join_lookup_columns(run, rows, lookup_rows, {"struct": struct} if struct else columns)

    def look_up(name: str, index: Sql) -> Sql:
        element = sql.translate(t"get_element({arrays['struct' if struct else name]}, {index})")
        return sql.render(t"{element}.{name:name}") if struct else element

    return rows, look_up


def join_lookup_columns(
    run: Runner, rows: Relation, lookup_rows: Relation, columns: Mapping[str, Sql]
) -> tuple[Relation, dict[str, Sql]]:
    """The rows, and a reference to the whole array of each of these expressions over `lookup_rows`."""
    sql = run.sql
    arrays = {
        f"{name}_array": sql.translate(t"aggregate_array({x}, lookup_index)") for name, x in columns.items()
    }
    row = run.materialize_lookup(
        "methods/boosting/lookup_arrays", lookup_rows=lookup_rows, arrays=sql.alias_columns(arrays)
    )
    rows, references = sql.join_lookup_arrays(rows, row, list(arrays))
    return rows, {name: references[f"{name}_array"] for name in columns}


def select_layer(
    run: Runner, rows: Relation, passthrough: Iterable[str], columns: Mapping[str, Sql]
) -> Relation:
    """One layer of a projection. The fence keeps its expressions from being copied into each reader."""
    sql = run.sql
    select_list = join([*map(sql.quote_name, passthrough), *sql.alias_columns(columns)], ",\n  ")
    return run.inline_query("layer", sql.render(t"SELECT {select_list} FROM {rows} AS layer{Sql(sql.fence)}"))
