"""How a row holds its bins: a column per attribute, or one list in a macro, which does not know its columns.

Either way, a row's outcomes of up to 63 splits are the bitwise OR of the split masks of its bins.
"""

from collections.abc import Sequence

from ...compiler import Dialect, Relation, Sql, join_balanced
from ...encoding.datasets import TrainingSet
from ...limits import MAX_TREE_DEPTH, TREES_PER_WORD
from ...pipeline import Runner, Scalar, require_eager, require_value
from .binning import FeatureBins
from .lookups import join_lookup_columns, join_lookup_rows

# Rows, and expressions over them by column name.
type Columns = tuple[Relation, dict[str, Sql]]


class ColumnLayout:
    def __init__(
        self, run: Runner, data: TrainingSet, wide_codes: Relation, bins: FeatureBins, rows: Relation
    ) -> None:
        self._engine = require_eager(run).engine
        records = self._engine.fetch_rows(t"SELECT DISTINCT attribute_id FROM {bins.all_splits} AS s")
        self.attribute_ids = sorted(record["attribute_id"] for record in records)
        wide_codes, columns = join_bin_columns(run, wide_codes, data.domain, bins.bins, self.attribute_ids)
        self.row_bins = run.materialize(
            "methods/boosting/binning/row_bin_columns",
            wide_codes=wide_codes,
            fit_rows=rows,
            bin_expressions=run.sql.alias_columns(columns),
            bin_columns=[run.sql.quote_name("b", name) for name in columns],
        )

    def render_outcomes(self, sql: Dialect, masks: Sql) -> Sql:
        """A sampled row's outcomes of its tree's candidates, whose `masks` start at `mask_offset`."""
        bins = [sql.quote_name(f"bin_{n}") for n in self.attribute_ids]
        return _merge_masks([sql.translate(t"get_element({masks}, mask_offset + {x})") for x in bins])

    def list_word_attributes(self, splits: Relation, word_count: Scalar[int]) -> list[list[int]]:
        """The attributes that each word's splits test. The other attributes need no lookup for that word."""
        records = self._engine.fetch_rows(t"SELECT DISTINCT word_id, attribute_id FROM {splits} AS s")
        word_ids = range(require_value(word_count))
        return [sorted(r["attribute_id"] for r in records if r["word_id"] == word_id) for word_id in word_ids]

    def join_leaves(self, run: Runner, masks: Relation, word_count: int) -> Columns:
        return join_packed_leaves(run, self.row_bins, masks, [self.attribute_ids] * word_count)


class ListLayout:
    """The same methods in DuckDB's list functions."""

    def __init__(self, run: Runner, data: TrainingSet, bins: FeatureBins, rows: Relation) -> None:
        self.row_bins = run.materialize(
            "methods/boosting/binning/row_bin_lists",
            row_codes=data.table.row_codes,
            fit_rows=rows,
            feature_bins=bins.bins,
        )

    def render_outcomes(self, sql: Dialect, masks: Sql) -> Sql:
        indexes = Sql("list_transform(bin_indexes, lambda bin: mask_offset + bin)")
        return _merge_listed_masks(sql, masks, indexes)

    def list_word_attributes(self, splits: Relation, word_count: Scalar[int]) -> None:
        return None

    def join_leaves(self, run: Runner, masks: Relation, word_count: int) -> Columns:
        lookup_rows = run.inline(
            "methods/boosting/binning/mask_lookup", split_masks=masks, word_count=word_count
        )
        columns = {f"packed_leaves_{n}": run.sql.quote_name(f"split_mask_{n}") for n in range(word_count)}
        rows, arrays = join_lookup_columns(run, self.row_bins, lookup_rows, columns)
        indexes = Sql("bin_indexes")
        return rows, {name: _merge_listed_masks(run.sql, array, indexes) for name, array in arrays.items()}


def create_layout(
    run: Runner, data: TrainingSet, bins: FeatureBins, rows: Relation
) -> ColumnLayout | ListLayout:
    if data.table.wide_codes is None:
        return ListLayout(run, data, bins, rows)
    return ColumnLayout(run, data, data.table.wide_codes, bins, rows)


def join_bin_columns(
    run: Runner, wide_codes: Relation, domain: Relation, bins: Relation, attribute_ids: Sequence[int]
) -> Columns:
    """`bin_N` is the index of attribute N's bin in an array that starts with bin 0."""
    sql = run.sql
    lookup_rows = run.inline("methods/boosting/binning/bin_lookup", domain=domain, feature_bins=bins)
    rows, look_up = join_lookup_rows(run, wide_codes, lookup_rows, ["first_bin"])

    def render_bin(code: str) -> Sql:
        first_bin = look_up("first_bin", sql.translate(t"shift_right({code:name}, $VALUE_SHIFT) + 1"))
        return sql.translate(
            t"{first_bin} + (shift_right({code:name}, $FLAG_BITS) & ($SUB_BINS_PER_BIN - 1))"
        )

    return rows, {f"bin_{n}": render_bin(f"c{n}") for n in attribute_ids}


def join_packed_leaves(
    run: Runner, row_bins: Relation, masks: Relation, word_attribute_ids: Sequence[Sequence[int]]
) -> Columns:
    """`packed_leaves_N` holds a row's leaf indexes in the trees of word N."""
    names = [f"split_mask_{n}" for n in range(len(word_attribute_ids))]
    lookup_rows = run.inline("methods/boosting/binning/mask_lookup", split_masks=masks, word_count=len(names))
    rows, look_up = join_lookup_rows(run, row_bins, lookup_rows, names)
    return rows, {
        f"packed_leaves_{word_id}": _merge_masks(
            [look_up(names[word_id], run.sql.quote_name(f"bin_{n}")) for n in ids]
        )
        for word_id, ids in enumerate(word_attribute_ids)
    }


def render_leaf_index(sql: Dialect, tree_id: int) -> Sql:
    word_id, index = divmod(tree_id, TREES_PER_WORD)
    word = f"packed_leaves_{word_id}"
    return sql.translate(t"({word:name} >> {index * MAX_TREE_DEPTH}) & {2**MAX_TREE_DEPTH - 1}")


def _merge_masks(masks: Sequence[Sql]) -> Sql:
    return join_balanced(masks, "|") if masks else Sql("CAST(0 AS BIGINT)")


def _merge_listed_masks(sql: Dialect, masks: Sql, indexes: Sql) -> Sql:
    return sql.render(t"list_aggregate(list_select({masks}, {indexes}), 'bit_or')")
