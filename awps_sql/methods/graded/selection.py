"""Feature selection. Training rows rank the attributes, and validation rows decide how many are kept."""

from dataclasses import replace

from ...compiler import Relation
from ...encoding.datasets import TrainingSet
from ...pipeline import Runner
from ..boosting.binning import find_interacting_attributes
from ..linear.fit import LinearFit

# Trees gain from attributes that the linear model does not miss, so this many are always kept.
MIN_ATTRIBUTES = 32
_TIER_RATIO = 1.4
# A fraction of the validation loss.
_TOLERANCE = 0.001
# Validation rows times attributes times classes.
_MAX_TERMS = 20_000_000
_MIN_VALIDATION_ROWS = 200


def find_unused_attributes(run: Runner, data: TrainingSet, linear: LinearFit) -> Relation:
    """Those that `linear` does not need, and that are in no significant interaction."""
    max_rows = t"{_MAX_TERMS} // {linear.size.attribute_count} // {data.class_count}"
    rows = run.materialize_query(
        "selection_rows",
        t"""SELECT row_id, class_id, weight FROM (
            SELECT v.*, row_number() OVER (ORDER BY hash_seeded(0, shuffle_rank), shuffle_rank) AS rank
            FROM {data.validation_rows} AS v
        ) AS r WHERE rank <= greatest({max_rows}, {_MIN_VALIDATION_ROWS})""",
    )
    tiers = run.materialize(
        "methods/graded/selection/tiers",
        bin_ordinals=linear.bin_ordinals,
        coefficients=linear.coefficients,
        min_attributes=MIN_ATTRIBUTES,
        tier_ratio=_TIER_RATIO,
    )
    return run.materialize(
        "methods/graded/selection/unused_attributes",
        tiers=tiers,
        interacting_attributes=find_interacting_attributes(run, data, linear),
        coefficients=linear.coefficients,
        intercepts=linear.intercepts,
        row_codes=data.table.row_codes,
        validation_rows=rows,
        first_class_id=linear.first_class_id,
        is_binary=linear.is_binary,
        tolerance=_TOLERANCE,
    )


def drop_attributes(run: Runner, linear: LinearFit, unused: Relation | None) -> LinearFit:
    """The other components then ignore them too. The intercepts still hold, as coefficients are centered."""
    if unused is None:
        return linear
    is_used = t"attribute_id NOT IN (SELECT u.attribute_id FROM {unused} AS u)"
    bin_ordinals = run.materialize_query(
        "bin_ordinals", t"SELECT * FROM {linear.bin_ordinals} AS b WHERE {is_used}"
    )
    return replace(
        linear,
        bin_ordinals=bin_ordinals,
        gains=run.materialize_query("gains", t"SELECT * FROM {linear.gains} AS g WHERE {is_used}"),
        coefficients=run.materialize_query(
            "coefficients",
            t"SELECT * FROM {linear.coefficients} AS c"
            t" WHERE value_id = 0 OR value_id IN (SELECT b.value_id FROM {bin_ordinals} AS b)",
        ),
    )
