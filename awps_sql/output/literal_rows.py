"""A model's table, on any engine, as literal rows in any engine's dialect."""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import batched, groupby
from operator import call
from typing import Any, Self

from ..compiler import Dialect, Relation, Sql, join
from ..engines import Engine, Server, connect

_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BOOLEAN|DOUBLE")


@dataclass(frozen=True)
class LiteralRows:
    sql: Dialect
    column_types: dict[str, Sql]
    rows: list[Sql]

    def split_batches(self, row_count: int) -> list[Self]:
        return [replace(self, rows=list(rows)) for rows in batched(self.rows, row_count, strict=False)]

    def select(self) -> Sql:
        sql, types = self.sql, self.column_types
        casts = [sql.render(t"CAST({name:name} AS {types[name]}) AS {name:name}") for name in types]
        values = join(self.rows, ",\n") or sql.render_row([None] * len(types))
        names = [sql.quote_name(name) for name in types]
        return sql.render(
            t"SELECT {casts}\nFROM (VALUES\n{values}\n) AS literals ({names}) WHERE {bool(self.rows)}"
        )


def read_literal_rows(engine: Engine, sql: Dialect, table: Relation) -> LiteralRows:
    """All but integers and booleans are written as text, which loses no digit."""
    if isinstance(engine, Server):
        with closing(connect(None)) as local, local.open_transaction():
            return read_literal_rows(local, sql, engine.copy_rows_to(local, engine.sql.select_all(table)))
    render, types = engine.sql.render, engine.get_column_types(table)
    # DuckDB renders each run of numeric columns, which are most of a model and need no escaping.
    cells: list[Sql] = []
    renderers: list[Callable[[Any], Sql]] = []
    for is_numeric, names in groupby(types, lambda name: bool(_NUMERIC_TYPE.fullmatch(types[name]))):
        texts = {name: render(t"CAST({name:name} AS VARCHAR)") for name in names}
        if is_numeric:
            quoted = (
                t"'''' || {text} || ''''" if types[n] == "DOUBLE" else text for n, text in texts.items()
            )
            literals = [render(t"coalesce({text}, 'NULL')") for text in quoted]
            cells.append(render(t"concat_ws(', ', {literals})"))
            renderers.append(Sql)
        else:
            cells += texts.values()
            renderers += [sql.render_literal] * len(texts)
    columns = engine.sql.alias_columns({f"cell_{index}": cell for index, cell in enumerate(cells)})
    rows = engine.fetch_rows(t"SELECT {columns} FROM (FROM {table} ORDER BY ALL ASC NULLS LAST)")
    return LiteralRows(
        sql,
        {name: sql.render_type(duckdb_type) for name, duckdb_type in types.items()},
        [sql.render_row(map(call, renderers, row.values(), strict=True)) for row in rows],
    )
