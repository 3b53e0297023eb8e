"""`predict` as one streaming SELECT. Each row carries its input columns, so no join can misalign them."""

from collections.abc import Mapping

from ..compiler import Dialect, Relation, Sql
from ..encoding.attribute import TEXT_KINDS, deduplicate_by_column
from ..encoding.encoder import Encoder
from ..pipeline import Runner
from .fitted import FittedModel
from .options import ActionOptions
from .rows import Rows, list_encoded_columns

WHOLE_ROW = "__awps_row__"


def can_stream(sql: Dialect, fitted: FittedModel, action: str, options: ActionOptions) -> bool:
    """A join, to related tables, terms or a lookup table that is not broadcast, could reorder the rows."""
    needs_join = fitted.related is not None or any(
        (column.entries[0]["is_joined"] and not sql.broadcast_hint) or column.attribute.part in TEXT_KINDS
        for column in list_encoded_columns(fitted, "predict")
    )
    is_plain_predict = action == "predict" and not options.reasons and not options.top
    return is_plain_predict and not needs_join and fitted.predictor.can_project


def render_whole_row(sql: Dialect) -> Sql:
    return Sql(f"{sql.whole_row} AS {WHOLE_ROW}")


def select_input(sql: Dialect, source: Relation, key: Sql) -> Sql:
    """The source's columns after `key`, which is a row number or `render_whole_row`."""
    return sql.render(t"SELECT {key}, __awps_input__.*\nFROM {source} AS __awps_input__")


def encode_stream(
    run: Runner, encoder: Encoder, fitted: FittedModel, input_rows: Relation, cells: Mapping[str, Sql]
) -> Rows:
    """`input_rows` starts with the whole row, and `cells` are expressions over those rows `s`."""
    sql, columns = run.sql, list_encoded_columns(fitted, "predict")
    names = [attribute.field for attribute in deduplicate_by_column(column.attribute for column in columns)]
    select_list = [sql.quote_name("s", WHOLE_ROW), *sql.alias_columns({name: cells[name] for name in names})]
    fields = run.inline_query(
        "fields", sql.render(t"SELECT {select_list} FROM {input_rows} AS s{Sql(sql.fence)}")
    )
    encoded = run.inline_query("encoded", encoder.encode(fields, columns, [WHOLE_ROW]))
    return Rows(
        input_rows, fields, encoded, columns, input_columns=Sql(sql.row_columns), key_column=WHOLE_ROW
    )
