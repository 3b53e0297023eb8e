"""What each method gives the generator, and the parts that the methods share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...compiler import Relation, Sql
from ...limits import VALUE_SHIFT
from ...methods.base import Predictor
from ...pipeline import EagerRunner, require_value
from ...scoring.fitted import FittedModel
from .bins import BinEncoder, Bins
from .query import Lookup, Record, RowQuery, add_terms

# Contributions are ranked at a precision of 1e-9, which this scale keeps.
_CONTRIBUTION_SCALE = 2**40


class ClassScores(NamedTuple):
    """A variable for each class. As in `Predictor.build_scores`, the highest ranking score wins."""

    probabilities: list[Sql]
    ranking_scores: list[Sql]


@dataclass(frozen=True)
class Targets:
    """The classes that reasons may explain, and the row's `index` among them."""

    class_ids: Sequence[int]
    index: Sql

    def combine_index(self, index: Sql) -> Sql:
        """Into records that are listed by `index`, and then by class."""
        return Sql(f"{index}*{len(self.class_ids)}+{self.index}") if self.class_ids[1:] else index


class Scorer(ABC):
    """Reads a model's tables, and writes them as variables of `query`."""

    def __init__(self, run: EagerRunner, fitted: FittedModel, query: RowQuery, encoder: BinEncoder) -> None:
        self.run, self.fitted, self.summary = run, fitted, fitted.summary
        self.query, self.sql, self.encoder = query, query.sql, encoder
        self.class_ids = range(1, require_value(fitted.summary.class_count) + 1)
        self.columns = {c.attribute.number: c for c in fitted.columns if c.attribute.selected}

    @abstractmethod
    def build_scores(self) -> ClassScores: ...

    @abstractmethod
    def build_reason_scores(self, targets: Targets) -> dict[int, Sql]:
        """By attribute id, a double that ranks as the predictor's own. It follows `build_scores`."""

    def fetch_table(self, rows: Relation, *names: str) -> list[tuple]:
        columns = [self.run.sql.quote_name(name) for name in names]
        query = t"SELECT {columns} FROM {rows} AS t ORDER BY {columns}"
        return [tuple(row.values()) for row in self.run.engine.fetch_rows(query)]

    def define_doubles(self, expressions: Sequence[Sql]) -> list[Sql]:
        return [self.query.define(expression, "double") for expression in expressions]

    def scale_integer(self, integer: Sql, factor: float) -> Sql:
        return self.sql.render(t"{integer}*{factor}")

    def normalize_scores(self, scores: Sequence[Sql], smoothing: float = 0) -> ClassScores:
        """Each score's fraction of their sum, mixed with `smoothing` of the uniform distribution."""
        sql, scores = self.sql, self.define_doubles(scores)
        total = self.query.define(sql.cast_double(add_terms(scores)), "double")
        fractions = [Sql(f"{score}/{total}") for score in scores]
        if smoothing:
            fractions = [sql.render(t"{1 - smoothing}*({x})+{smoothing / len(scores)}") for x in fractions]
        probabilities = self.define_doubles(fractions)
        return ClassScores(
            probabilities, self.define_doubles([Sql(f"floor(1e9*{p}+0.5)") for p in probabilities])
        )

    def build_value_reason_scores(self, predictor: Predictor, targets: Targets) -> dict[int, Sql]:
        """For a `predictor` in which an attribute's reason score depends on its own value alone."""
        run, domain = self.run, self.summary.domain
        codes = run.materialize_query(
            "value_codes",
            t"""SELECT d.value_id AS row_id, d.attribute_id, d.value_id FROM {domain} AS d UNION ALL
            SELECT DISTINCT -d.attribute_id AS row_id, d.attribute_id, 0 AS value_id FROM {domain} AS d""",
        )
        classes = run.materialize_query(
            "targets",
            t"""SELECT c.row_id, l.class_id FROM {codes} AS c CROSS JOIN {self.summary.labels} AS l
            WHERE l.class_id IN ({list(targets.class_ids)})""",
        )
        rows = predictor.build_reason_scores(run, self.summary, codes, classes)
        scores: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
        for attribute_id, row_id, class_id, score in self.fetch_table(
            rows, "attribute_id", "row_id", "class_id", "contribution"
        ):
            if units := round(score * _CONTRIBUTION_SCALE):
                scores[attribute_id][row_id, class_id] = units
        return {
            number: self._look_up_reason_score(number, scores[number], targets)
            for number in self.columns
            if number in scores
        }

    def _look_up_reason_score(
        self, number: int, scores: Mapping[tuple[int, int], int], targets: Targets
    ) -> Sql:
        bins = self.encoder.encode(self.columns[number])
        records = [
            (scores.get((get_value_id(number, code), class_id), 0),)
            for code in bins.codes
            for class_id in targets.class_ids
        ]
        [score] = self.query.sum_lookups([Lookup(targets.combine_index(bins.index), records)], 1)
        return self.scale_integer(score, 1 / _CONTRIBUTION_SCALE)


class ValueTable:
    """A number for each value and class, in units of 1 / `scale`. An absent one is 0."""

    def __init__(self, rows: Sequence[tuple[int, int, float]], class_ids: Sequence[int], scale: int) -> None:
        units = {(value_id, class_id): round(number * scale) for value_id, class_id, number in rows}
        self._records = {
            value_id: tuple(units.get((value_id, class_id), 0) for class_id in class_ids)
            for value_id in {value_id for value_id, _ in units}
        }
        self._zeros = (0,) * len(class_ids)

    def get_record(self, attribute_id: int, code: int) -> Record:
        return self._records.get(get_value_id(attribute_id, code), self._zeros)

    def build_lookup(self, attribute_id: int, bins: Bins) -> Lookup:
        return Lookup(bins.index, [self.get_record(attribute_id, code) for code in bins.codes])


def get_value_id(attribute_id: int, code: int) -> int:
    """As in the table `coefficients`, an attribute's unseen values have its negated id."""
    return code >> VALUE_SHIFT or -attribute_id
