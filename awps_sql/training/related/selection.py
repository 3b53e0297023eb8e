"""Selects features greedily, each by what it explains of the residuals that the earlier ones leave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

from ...compiler import Relation, Sql, join
from ...encoding.attribute import nullify_markers
from ...errors import InputError
from ...pipeline import EagerRunner
from ...pipeline.progress import track_loop
from ...related.aggregation import aggregate_by_cost
from ...related.features import Feature, FeatureSet, TimeColumn
from ...related.query import InputColumns, select_with_features
from ...related.sources import render_source_as_of
from ...related.times import get_time_type
from ...sources import Source
from ..roles import ColumnRoles
from ..splits import HOLDOUT_ORDER

_MAX_FEATURES = 30
# Up to this many, a feature may repeat what the earlier ones say: a model gains by averaging them.
_MAX_REDUNDANT_RANK = 20
_MAX_SAMPLE_ROWS, _MIN_SAMPLE_ROWS = 20_000, 4_000
# Rows times candidates. With more candidates, fewer rows are used.
_MAX_CELLS = 3_000_000
# Keeps a statement within PostgreSQL's limit on columns.
_FEATURES_PER_STATEMENT = 400
# The most frequent classes, each against the rest.
_MAX_CLASSES = 4
_BIN_COUNT, _QUANTILE_ROWS = 4, 1_000
_PERIOD_COUNT = 8
_LEARNING_RATE = 0.3
# Each round keeps this fraction of the candidates, those with the best scores.
_RETAINED_FRACTION = 0.75
_MAX_TIME_CORRELATION = 0.5


@dataclass(frozen=True)
class TrainingSample:
    # The keys and the as-of column under their own names, awps_as_of in seconds, awps_class_id, awps_weight,
    # and awps_row_id, by which every prefix of the rows is a sample too.
    rows: Relation
    as_of_type: str | None
    last_as_of: float
    class_count: int

    def describe_columns(self, related: FeatureSet, passthrough: Sequence[str]) -> InputColumns:
        return InputColumns({name: name for name in related.input_columns}, self.as_of_type, passthrough)


def sample_training_rows(
    run: EagerRunner, source: Source, roles: ColumnRoles, as_of: TimeColumn, keys: Sequence[str]
) -> TrainingSample:
    """Labelled rows that no validation set will include."""
    sql, seconds = run.sql, render_source_as_of(run.engine, FeatureSet(as_of, ()), source)
    label = sql.quote_name("s", *source.find_columns([roles.target], "target column"))
    weight = sql.quote_name("s", *source.find_columns([roles.weight], "weight column")) if roles.weight else 1
    texts = [sql.translate(t"coalesce(as_text({sql.quote_name('s', key)}), '')") for key in keys]
    names = [*keys, as_of.name]
    cells = {name: sql.quote_name("s", name) for name in names} | {
        "awps_as_of": seconds,
        "awps_label": sql.translate(
            t"label_key(as_text({nullify_markers(sql, label, source.options.missing or ())}))"
        ),
        "awps_weight": sql.translate(t"coalesce(as_number({weight}), 1.0)"),
        "awps_keys": join(texts, " || chr(31) || "),
        "awps_split_value": sql.quote_name("s", HOLDOUT_ORDER)
        if roles.split_by == HOLDOUT_ORDER
        else seconds,
    }
    labelled = sql.render(t"SELECT {sql.alias_columns(cells)} FROM {source.relation} AS s")
    rows = run.materialize(
        "related/sample",
        labelled_rows=run.materialize_query("labelled_rows", labelled),
        input_columns=[sql.quote_name("r", name) for name in dict.fromkeys(names)],
        sample_size=_MAX_SAMPLE_ROWS,
    )
    query = t"SELECT max(s.awps_as_of) AS last_as_of, max(s.awps_class_id) AS class_count FROM {rows} AS s"
    [summary] = run.engine.fetch_rows(query)
    if (summary["class_count"] or 0) < 2:
        raise InputError(
            f'the target "{roles.target}" needs two classes besides in the latest rows by "{as_of.name}",'
            " which are held out"
        )
    return TrainingSample(rows, get_time_type(run.engine, source.columns[as_of.name]), **summary)


def select_features(run: EagerRunner, candidates: FeatureSet, sample: TrainingSample) -> list[Feature]:
    """The lookups' ages that are stable, then the selected features of events in the order of selection."""
    row_count = max(_MAX_CELLS // len(candidates.features), _MIN_SAMPLE_ROWS)
    sample = replace(sample, rows=run.filter_rows(sample.rows, Sql(f"awps_row_id <= {row_count}")))
    class_count = 1 if sample.class_count == 2 else min(sample.class_count, _MAX_CLASSES)
    residuals = run.materialize(
        "related/initial_residuals", sample=sample.rows, period_count=_PERIOD_COUNT, class_count=class_count
    )
    bins = run.materialize(
        "related/feature_bins",
        cells=_compute_cells(run, candidates, sample),
        bin_count=_BIN_COUNT,
        quantile_rows=_QUANTILE_ROWS,
    )
    rows = run.fetch_rows(
        "related/stable_features",
        feature_bins=bins,
        residuals=residuals,
        max_correlation=_MAX_TIME_CORRELATION,
    )
    stable_ids = {row["feature_id"] for row in rows}
    # Recency grows with the calendar as keys go inactive, but a longer one still means the same.
    stable = {
        index: feature
        for index, feature in enumerate(candidates.features)
        if index in stable_ids or feature.aggregate == "days_since_last"
    }
    event_ids = [index for index, feature in stable.items() if feature.link.time]
    ages = [feature for feature in stable.values() if not feature.link.time]
    return [*ages, *(stable[index] for index in _select_ids(run, bins, residuals, event_ids, class_count))]


def _select_ids(
    run: EagerRunner, bins: Relation, residuals: Relation, remaining_ids: list[int], class_count: int
) -> list[int]:
    """A feature must be significant on the residuals or, while there are few, on the target itself."""
    selected_ids, significant_ids = list[int](), set[int]()
    for _ in track_loop(range(_MAX_FEATURES), "feature", at_most=True):
        rows = run.fetch_rows(
            "related/feature_scores",
            feature_bins=bins,
            residuals=residuals,
            class_count=class_count,
            # SQL has no empty lists.
            feature_ids=remaining_ids or [-1],
        )
        ranked_ids = [row["feature_id"] for row in rows]
        eligible_ids = [row["feature_id"] for row in rows if row["score"] > 0]
        if not selected_ids:
            significant_ids = {*eligible_ids, *ranked_ids[:1]}
        if len(selected_ids) < _MAX_REDUNDANT_RANK:
            eligible_ids += [each for each in ranked_ids if each in significant_ids]
        if not eligible_ids:
            break
        selected_ids.append(eligible_ids[0])
        ranked_ids.remove(eligible_ids[0])
        remaining_ids = ranked_ids[: max(int(_RETAINED_FRACTION * len(rows)), _MAX_FEATURES)]
        residuals = run.materialize(
            "related/updated_residuals",
            feature_bins=bins,
            residuals=residuals,
            class_count=class_count,
            feature_id=selected_ids[-1],
            learning_rate=_LEARNING_RATE,
        )
    return selected_ids


def _compute_cells(run: EagerRunner, candidates: FeatureSet, sample: TrainingSample) -> Relation:
    """One row per sample row and candidate, whose index is its `feature_id`."""
    sql, parts = run.sql, []
    for batch in batched(enumerate(candidates.features), _FEATURES_PER_STATEMENT, strict=False):
        related = replace(candidates, features=tuple(feature for _, feature in batch))
        columns = sample.describe_columns(related, ["awps_row_id"])
        query = select_with_features(run, related, sample.rows, columns, partial(aggregate_by_cost, run))
        numbers = [(n, sql.translate(t"CAST({sql.quote_name('f', f.name)} AS DOUBLE)")) for n, f in batch]
        cells = t"SELECT f.awps_row_id AS row_id, {sql.unpivot(['feature_id', 'number'], numbers)}"
        parts.append(run.materialize_query("cells", sql.render(t"{cells} FROM ({query}) AS f")))
    return run.union("cells", parts)
