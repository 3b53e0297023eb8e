"""The last step of encoding, which `awps fit` and the macro `awps_fit` share: the shuffle and the split."""

from collections.abc import Sequence

from ..compiler import Relation, Sql
from ..encoding.datasets import EncodedTable, RowWeights, TextColumns
from ..encoding.labels import Target
from ..encoding.values import ValueDomain
from ..pipeline import Runner, Scalar
from .splits import SplitFields, choose_split


def assemble_table(
    run: Runner,
    source: SplitFields,
    target: Target,
    domain: ValueDomain,
    *,
    codes: Relation,
    wide_codes: Relation | None,
    has_text: Scalar[bool],
    text: TextColumns | None,
    tie_breaks: Sequence[Sql],
    seed: int,
    weights: RowWeights | None = None,
) -> EncodedTable:
    """`tie_breaks` are expressions over the fields `f` that order the rows whose `codes` are equal.

    With `weights`, the fields have the column `weight`.
    """
    row_codes = run.materialize_query(
        "row_codes", t"SELECT row_id, attribute_id, value_id, sub_bin, is_missing FROM {codes} AS c"
    )
    shuffle = run.materialize(
        "encode/sampling/shuffle",
        domain=domain.domain,
        fields=source.fields,
        label_codes=target.label_codes,
        row_codes=row_codes,
        is_weighted=weights is not None,
        seed=seed,
        tie_breaks=[*tie_breaks, Sql("p.row_id")],
    )
    row_keys = (
        t"SELECT row_id, as_text(row_key) AS training_key FROM {source.fields} AS f WHERE row_key IS NOT NULL"
    )
    return EncodedTable(
        labels=target.labels,
        kinds=domain.kinds,
        domain=domain.domain,
        value_keys=domain.value_keys,
        class_count=target.class_count,
        positive_id=target.positive_id,
        row_count=target.row_count,
        row_codes=row_codes,
        wide_codes=wide_codes,
        sub_bin_thresholds=domain.sub_bin_thresholds,
        row_keys=run.inline_query("row_keys", row_keys),
        shuffle=shuffle,
        split_rule=choose_split(run, source, domain, row_codes, shuffle, target.row_count, seed),
        has_text=has_text,
        text=text,
        weights=weights,
    )
