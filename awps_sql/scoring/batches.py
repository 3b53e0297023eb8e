"""Encodes rows once, and scores them in batches that fit DuckDB's memory."""

from dataclasses import dataclass
from typing import NamedTuple

from ..compiler import Relation
from ..encoding.encoder import Encoder
from ..engines import Engine
from ..pipeline import EagerRunner, QueryRunner, Runner, require_value
from .fitted import FittedModel
from .rows import Rows, RowTransform, list_encoded_columns, list_raw_fields

_MIN_CELLS_FOR_PARALLEL_SCORING = 10_000
_MIN_CELLS_FOR_PARALLEL_ENCODING = 200_000
_CELLS_PER_BATCH = 4_000_000
_MAX_JOINED_ROWS = 4_000


@dataclass(frozen=True)
class BatchedRows(Rows):
    """A batch is a range of the materialized row ids, so no prediction can be joined to another row."""

    engine: Engine
    last_row_id: int
    batch_size: int

    @property
    def is_small(self) -> bool:
        return self.last_row_id <= _MAX_JOINED_ROWS and not self.engine.materializes_stages

    def select_wide_codes(self, run: Runner) -> Relation:
        return self._repartition(run, self.encoded) if self.last_row_id <= self.batch_size else self.encoded

    def build_codes(
        self, run: Runner, *, with_raw_values: bool = False, encoded: Relation | None = None
    ) -> Relation:
        encoded = self._repartition(run, encoded or self.encoded)
        return super().build_codes(run, with_raw_values=with_raw_values, encoded=encoded)

    def _repartition(self, run: Runner, encoded: Relation) -> Relation:
        is_small = self.last_row_id * len(self.columns) < _MIN_CELLS_FOR_PARALLEL_SCORING
        return encoded if is_small else run.repartition(encoded)

    def map_codes(self, run: Runner, transform: RowTransform, *, with_raw_values: bool = False) -> Relation:
        engine, sql = self.engine, self.engine.sql
        is_one_query = isinstance(run, QueryRunner) and self.last_row_id <= 1.25 * self.batch_size
        if engine.materializes_stages or is_one_query:
            return super().map_codes(run, transform, with_raw_values=with_raw_values)
        for start in range(0, max(self.last_row_id, 1), self.batch_size):
            batch_run, end = QueryRunner(sql), start + self.batch_size
            batch = sql.render(t"(FROM {self.encoded} WHERE row_id > {start} AND row_id <= {end})")
            codes = self.build_codes(batch_run, with_raw_values=with_raw_values, encoded=batch)
            query = batch_run.build_query(sql.select_all(transform(batch_run, codes)))
            if not start:
                results = engine.materialize("scoring", query)
                continue
            with engine.enter_stage(f"{start:,} of {self.last_row_id:,} rows"):
                engine.execute(t"INSERT INTO {results} {query}")
        return results


class UnencodedRows(NamedTuple):
    """Rows before they are encoded. `types` has the SQL type of each field."""

    numbered: Relation
    fields: Relation
    types: dict[str, str]
    last_row_id: int


def is_single_pass(fitted: FittedModel, action: str) -> bool:
    """Whether an action reads the codes once, and so needs them neither numbered nor materialized."""
    return action == "drift" and not fitted.metadata.prediction_histogram


def encode_in_batches(
    engine: Engine, fitted: FittedModel, action: str, rows: UnencodedRows, *, with_raw_values: bool = False
) -> Rows:
    run, columns, row_count = EagerRunner(engine), list_encoded_columns(fitted, action), rows.last_row_id
    encoder = Encoder(run, fitted.summary, engine.list_numeric_fields(rows.types), row_count)
    batch_size = max(_CELLS_PER_BATCH // max(len(columns), require_value(fitted.summary.class_count)), 1_000)
    # Numbering runs on one thread. Rows that fit in a batch are distributed again.
    is_parallel = row_count * len(columns) >= _MIN_CELLS_FOR_PARALLEL_ENCODING and row_count <= batch_size
    fields = run.repartition(rows.fields) if is_parallel else rows.fields
    query = encoder.encode(fields, columns, ["row_id", *list_raw_fields(run.sql, columns, with_raw_values)])
    encoded = (run.inline_query if is_single_pass(fitted, action) else run.materialize_query)(
        "encoded", query
    )
    return BatchedRows(rows.numbered, rows.fields, encoded, columns, engine, row_count, batch_size)
