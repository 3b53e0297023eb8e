"""Inspects sample rows of a related table: which values features can read, and which arrive late."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...compiler import Relation, Sql
from ...pipeline import EagerRunner
from ...related.features import TimeColumn, Value
from ...related.times import render_seconds
from ..groups import ID_NAME
from .links import inspect_time_column

# The column of the sample rows with the time, in seconds, by which their values must have been known.
DEADLINE = "__awps_deadline__"


@dataclass(frozen=True)
class LateColumn:
    """A date that lies after its row's deadline in some rows."""

    date: TimeColumn
    late_fraction: float
    # The columns that tell whether the date is filled in, and that were therefore written with it.
    dependents: list[str]


class TableProfile:
    """`rows` have the `columns`, which map names to types, and `DEADLINE`."""

    def __init__(self, run: EagerRunner, rows: Relation, columns: Mapping[str, str]) -> None:
        self._run, self._rows = run, rows
        dates = {name: inspect_time_column(run.engine, rows, name, columns[name]) for name in columns}
        self.dates = list(filter(None, dates.values()))
        self._families = {n: run.engine.get_type_family(columns[n]) for n in columns if not dates[n]}
        self.late_columns = list(self._find_late_columns())
        dependents = {name for column in self.late_columns for name in column.dependents}
        # The columns that are not dates, less those dependents.
        self.safe_columns = [name for name in self._families if name not in dependents]

    def list_values(self) -> Iterator[Value]:
        """A number's value, a text's most common categories, and whether either is missing."""
        run, sql = self._run, self._run.sql
        families = {name: self._families[name] for name in self.safe_columns}
        if numbers := [n for n in families if self._is_number(n) and not ID_NAME.search(n)]:
            cells = self._unpivot(
                [sql.translate(t"CAST({sql.quote_name('e', n)} AS DOUBLE)") for n in numbers]
            )
            for row in run.fetch_rows("related/number_profiles", cells=cells):
                name = numbers[row["column_index"]]
                if row["is_varied"]:
                    scale = None if families[name] == "integer" else 10.0 ** row["scale_exponent"]
                    yield Value("number", name, scale=scale)
                if row["has_missing"]:
                    yield Value("missing", name)
        if texts := [name for name in families if families[name] in ("text", "boolean", "other")]:
            cells = self._unpivot([sql.translate(t"as_text({sql.quote_name('e', n)})") for n in texts])
            for row in run.fetch_rows("related/top_categories", cells=cells):
                name, category = texts[row["column_index"]], row["cell"]
                yield Value("missing", name) if category is None else Value("category", name, category)

    def _is_number(self, name: str) -> bool:
        return self._families[name] in ("integer", "fraction")

    def _unpivot(self, cells: Sequence[Sql], *others: Sql) -> Relation:
        columns = [*others, self._run.sql.unpivot(["column_index", "cell"], list(enumerate(cells)))]
        return self._run.inline_query("cells", t"SELECT {columns} FROM {self._rows} AS e")

    def _find_late_columns(self) -> Iterator[LateColumn]:
        sql = self._run.sql
        for date in self.dates:
            seconds = render_seconds(sql, date, "e")
            if late_fraction := self._run.evaluate(
                t"""SELECT avg(CASE WHEN {seconds} > {sql.quote_name("e", DEADLINE)} THEN 1.0 ELSE 0.0 END)
                FROM {self._rows} AS e"""
            ):
                yield LateColumn(date, late_fraction, self._find_dependents(seconds))

    def _find_dependents(self, seconds: Sql) -> list[str]:
        """Each column is tested by whether it is filled in, and a column of text also by its categories."""
        sql, tests = self._run.sql, []
        for name in self._families:
            cell = sql.quote_name("e", name)
            is_filled = t"{cell} <> 0" if self._is_number(name) else t"as_text({cell}) <> ''"
            tests.append((name, sql.translate(t"as_text(indicator({is_filled}))")))
            if not self._is_number(name):
                tests.append((name, sql.translate(t"as_text({cell})")))
        if not tests:
            return []
        has_date = sql.render(t"{seconds} IS NOT NULL AS has_date")
        cells = self._unpivot([cell for _, cell in tests], has_date)
        rows = self._run.fetch_rows("related/dependent_columns", cells=cells)
        return list(dict.fromkeys(tests[row["column_index"]][0] for row in rows))
