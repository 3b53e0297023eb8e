"""Reads a row of `awps_fit`, of any format, in the current one.

A macro cannot test whether a column exists. So a table is the first column that has its new name or its old
one, and a default follows the row's own columns: DuckDB renames the second of two columns with one name.
"""

from collections.abc import Iterable

from ...compiler import Dialect, Relation, Sql
from ...pipeline import Deferred, Runner
from . import format_1
from .format_2_scalars import ENCODING, GRADED, PAPER, TEXT, TOKENIZER_VERSION, TREES, VOTE
from .format_2_tables import map_model_tables
from .table_mapping import TableMapping

# A row had all optional tables, and fixed numbers of repeated columns.
_LAYOUT = {"class_count": 32, "first_class": 1, "table_count": 1, "vote_share": 1, "block_size": 1}
_PAPER_WORD_COUNT = 8
_TABLES = {
    "graded": map_model_tables("graded", _LAYOUT | {"words": 4}),
    "paper": map_model_tables("paper", {"words": _PAPER_WORD_COUNT}),
}
_ADDED_IN_FORMAT_2 = (
    *("sub_bin_thresholds", "feature_bins", "bin_split_masks", "tree_splits", "leaf_values"),
    *("terms", "term_coefficients"),
)
_ATTRIBUTE_TABLES = {
    "derived_attributes": ("attribute_id", "operation", "left_id", "right_id", "replaced_id"),
    "date_attributes": ("attribute_id", "column_id", "date_name", "part"),
    "date_styles": ("attribute_id", "time_style"),
}
# The columns of those tables that are not INTEGER.
_COLUMN_TYPES = {
    **dict.fromkeys(("if_yes", "if_no", "term", "date_name", "date_attributes.part", "time_style"), "TEXT"),
    **dict.fromkeys(("cut", "square", "weight"), "DOUBLE"),
    **dict.fromkeys(("bits", "scores"), "BIGINT"),
    "is_ordered": "BOOLEAN",
    "operation": "TEXT",
}
# The columns that held a method's constants. Those in `choices` override the others.
_CONSTANT_COLUMNS = "label_facts|plan|table_count|sharpness|outlier_limits|layout|threshold"
# The constants that some rows lack, with the values that they always had there.
_DEFAULT_CONSTANTS = {
    **format_1.ADDED_CONSTANTS,
    **{"fixed_smoothing": 0.0, "chance_smoothing": 0.3, "discount": 0.7},
    **{"signature_bits": 252, "depth": 0, "sure_above": 1.0, "last_class": None},
    **{"first_word_class": 1, "block_count": 1, "block_size": 1, "word_step": 1.0, "is_all_text": False},
    "tokenizer_version": TOKENIZER_VERSION,
}
_DERIVED_CONSTANTS = {
    "is_binary": "first_class = 2",
    "has_coefficients": "last_class > 0",
    "max_confidence": "CASE WHEN sure_above < 0 THEN 1 ELSE sure_above END",
    "training_rows": "taught_rows",
}
_SCALARS = {
    **{f"encoding.{path}": constant for path, constant in ENCODING.items()},
    **{f"predictor.{path}": constant for path, constant in (GRADED | VOTE | TREES | TEXT | PAPER).items()},
    **{f"predictor.field_mask.{index}": f"low_{index}" for index in range(_PAPER_WORD_COUNT)},
    **{f"predictor.guard_mask.{index}": f"guard_{index}" for index in range(_PAPER_WORD_COUNT)},
}


def build_default_columns(sql: Dialect) -> list[Sql]:
    """They must follow the row's own columns in the `row` that the other functions take."""
    graded = (_TABLES["graded"][name] for name in _ADDED_IN_FORMAT_2)
    tables = _ATTRIBUTE_TABLES | {
        f"graded_{mapping.source}": (*mapping.columns.values(),) for mapping in graded
    }
    defaults = {name: _render_empty_table(sql, name, columns) for name, columns in tables.items()}
    return sql.alias_columns(defaults | {"no_constants": Sql("[{'no_constant': NULL}]")})


def read_allows_later_dates(sql: Dialect, row: Relation) -> Deferred:
    return Deferred(sql.render(t"(SELECT format_version > 1 FROM {row})"))


def unpack_scalars(run: Runner, row: Relation, method: str, paths: Iterable[str]) -> Relation:
    """One row, with a column for each path."""
    sql, constants = run.sql, {path: _SCALARS[path] for path in paths}
    stored = [
        sql.render(t"unnest(COLUMNS({f'^({method}_({names})|no_constants)$'}), recursive := TRUE)")
        for names in ("scalars|choices", _CONSTANT_COLUMNS)
    ]
    # The expressions over old constants must bind for a current row too.
    old_names = sorted({*constants.values(), "first_class", "taught_rows"} - _DERIVED_CONSTANTS.keys())
    query = t"SELECT {stored}, {sql.alias_columns(dict.fromkeys(old_names) | _DEFAULT_CONSTANTS)} FROM {row}"
    derived = {name: Sql(expression) for name, expression in _DERIVED_CONSTANTS.items()}
    for columns in (derived, {path: sql.quote_name(name) for path, name in constants.items()}):
        query = t"SELECT *, {sql.alias_columns(columns)} FROM ({query})"
    return run.materialize_query("scalars", sql.render(t"SELECT * FROM ({query})"))


def unpack_table(run: Runner, row: Relation, method: str, name: str, scalars: Relation) -> Relation:
    """`scalars` is the result of `unpack_scalars`."""
    sql, mapping = run.sql, _TABLES[method][name]
    column = t"struct_extract(row(*COLUMNS({f'^{method}_({name}|{mapping.source})$'})), 1)"
    rows = t"SELECT awps_row.* FROM (SELECT unnest({column}) AS awps_row FROM {row})"
    if mapping.row_filter:
        # In the current format, neither side exists.
        has_first_class = t"class_id IS NOT DISTINCT FROM (SELECT first_class FROM {scalars})"
        rows = t"FROM (SELECT *, NULL AS class_id FROM ({rows})) WHERE {has_first_class}"
    if constants := {new: int(old) for new, old in mapping.columns.items() if old.isdigit()}:
        rows = t"FROM (SELECT *, {sql.alias_columns(constants)} FROM ({rows}))"
    return run.materialize_query(name, sql.render(t"SELECT {_select_columns(sql, mapping)} FROM ({rows})"))


def _select_columns(sql: Dialect, mapping: TableMapping) -> list[Sql]:
    return [
        sql.render(
            t"{new:name}" if new == old or old.isdigit() else t"COLUMNS({f'^({new}|{old})$'}) AS {new:name}"
        )
        for new, old in mapping.columns.items()
    ]


def _render_empty_table(sql: Dialect, table: str, columns: Iterable[str]) -> Sql:
    def get_type(column: str) -> Sql:
        names = (f"{table}.{column}", column.rstrip("_0123456789"))
        return Sql(next((_COLUMN_TYPES[name] for name in names if name in _COLUMN_TYPES), "INTEGER"))

    fields = [sql.render(t"{column:name} {get_type(column)}") for column in columns]
    return sql.render(t"CAST([] AS STRUCT({fields})[])")
