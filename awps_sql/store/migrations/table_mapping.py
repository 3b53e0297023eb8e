"""How a migration derives one table from one of the previous format."""

from dataclasses import dataclass
from typing import Self

from ...compiler import Dialect, Relation


@dataclass(frozen=True)
class TableMapping:
    source: str
    # New name -> old name, or the digits of a constant.
    columns: dict[str, str]
    # An old column and the value that selects the rows, if not all are taken.
    row_filter: tuple[str, int] | None = None

    @classmethod
    def parse(cls, definition: str, repeat_count: int = 0) -> Self:
        """From "table: column old>new word_*", where `*` stands for each index below `repeat_count`."""
        source, _, items = definition.partition(":")
        columns = {}
        for item in items.split():
            for index in range(repeat_count if "*" in item else 1):
                old, _, new = item.replace("*", str(index)).partition(">")
                columns[new or old] = old
        return cls(source, columns)

    def select(self, sql: Dialect, rows: Relation) -> Relation:
        columns = sql.alias_columns(
            {new: int(old) if old.isdigit() else sql.quote_name(old) for new, old in self.columns.items()}
        )
        where = t" WHERE {self.row_filter[0]:name} = {self.row_filter[1]}" if self.row_filter else t""
        return sql.render(t"(SELECT {columns} FROM {rows} AS migrated{where})")
