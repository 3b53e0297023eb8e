"""Scores a model with no vote by array lookups on each wide row of codes, with no join or aggregation."""

from collections.abc import Sequence
from math import floor, log

from ...compiler import Relation, Sql, join, join_balanced
from ...encoding.datasets import DataSummary
from ...limits import QUANTIZATION_SCALE, VALUE_SHIFT
from ...pipeline import Runner, require_value
from ..boosting.lookups import join_lookup_rows, select_layer
from ..linear.model import LinearModel
from ..neighbors.index import NeighborIndex


def build_value_sums(
    run: Runner,
    summary: DataSummary,
    linear: LinearModel,
    index: NeighborIndex,
    rows: Relation,
    attribute_ids: Sequence[int],
    passthrough: Sequence[str],
) -> tuple[Relation, list[str]]:
    """Adds `is_outlier` and the linear model's logits in one lookup. Also returns the logits' names."""
    sql, count = run.sql, len(attribute_ids)
    outputs = range(require_value(summary.class_count) - require_value(linear.first_class_id) + 1)
    codes = {number: sql.quote_name(f"c{number}") for number in sorted(attribute_ids)}
    # The lookup starts with each attribute's row for unseen values, in reverse order.
    indexes = {
        f"index_{number}": sql.translate(
            t"CASE WHEN {code} < {1 << VALUE_SHIFT} THEN {count - rank}"
            t" ELSE ({code} >> $VALUE_SHIFT) + {count} END"
        )
        for rank, (number, code) in enumerate(codes.items())
    }
    has_room = 2 * count + len(outputs) < sql.max_columns
    rows = select_layer(
        run, rows, [passthrough[0], *(f"c{number}" for number in codes)], indexes if has_room else {}
    )
    lookup_indexes = [sql.quote_name(name) if has_room else indexes[name] for name in indexes]
    lookup = run.inline(
        "methods/graded/value_lookup",
        coefficients=linear.coefficients,
        domain=summary.domain,
        value_signatures=index.encoder.value_signatures,
        first_class_id=linear.first_class_id,
        output_count=len(outputs),
    )
    names = [f"coefficient_{output}" for output in outputs]
    rows, look_up = join_lookup_rows(run, rows, lookup, ["surprisal", *names])
    # As in neighbors/row_signatures.sql, a number outside the training range counts as an unseen value.
    unseen = (
        floor(log(2 * require_value(index.encoder.training_rows)) * QUANTIZATION_SCALE + 0.5)
        / QUANTIZATION_SCALE
    )
    surprisals, missing_flags = [], []
    for code, lookup_index in zip(codes.values(), lookup_indexes, strict=True):
        surprisal = look_up("surprisal", lookup_index)
        surprisals.append(
            sql.translate(t"{surprisal} + ({code} & $OUT_OF_RANGE_FLAG) * ({unseen} - {surprisal})")
        )
        missing_flags.append(sql.translate(t"{code} < {1 << VALUE_SHIFT} OR ({code} & $MISSING_FLAG) > 0"))
    is_all_missing, total = join_balanced(missing_flags, "AND"), join_balanced(surprisals, "+")
    is_outlier = sql.render(t"({is_all_missing}) OR ({total}) > {index.max_surprisal}")
    sums = {name: join_balanced([look_up(name, at) for at in lookup_indexes], "+") for name in names}
    return select_layer(run, rows, passthrough, {"is_outlier": is_outlier, **sums}), names


def build_wide_probabilities(
    run: Runner,
    summary: DataSummary,
    linear: LinearModel,
    rows: Relation,
    logit_terms: Sequence[Sequence[Sql]],
    is_outlier: Sql,
    key_column: str,
) -> Relation:
    """`logit_terms` has, for each class with a logit, the expressions to add to its intercept."""
    sql = run.sql
    array = t"aggregate_array(intercept + log_class_weight, class_id)"
    query = t"SELECT {array} AS intercepts FROM {linear.intercepts} AS p"
    store = run.materialize_query if sql.materializes_small_joins else run.inline_query
    rows, arrays = sql.join_lookup_arrays(rows, store("intercepts", query), ["intercepts"])
    logits = {
        f"logit_{index}": join(
            [sql.translate(t"get_element({arrays['intercepts']}, {index + 1})"), *terms], " + "
        )
        for index, terms in enumerate([(), *logit_terms] if linear.is_binary else logit_terms)
    }
    return run.inline(
        "methods/graded/projected_probabilities",
        logits=select_layer(run, rows, [key_column], {"is_outlier": is_outlier, **logits}),
        passthrough_columns=sql.quote_name(key_column),
        class_count=summary.class_count,
    )
