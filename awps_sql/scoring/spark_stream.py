"""`predict` on a Spark structured stream, whose rows cannot be inspected first."""

from typing import Any

from ..compiler import Relation, Sql
from ..encoding.attribute import TEXT_KINDS, deduplicate_by_column
from ..engines import Spark
from ..errors import OptionError
from ..pipeline import EagerRunner
from ..sources import Source
from ..sources.frames import register_spark_frame
from .actions import ActionBuilder
from .fitted import FittedModel
from .options import ActionOptions
from .source_cells import Cells
from .source_rows import stream_rows, validate_output_names
from .streaming import can_stream

_ALTERNATIVE = "call predict on each batch, in writeStream.foreachBatch"
_ASSUMED_ROW_COUNT = 1_000_000


class _DriverTableRunner(EagerRunner):
    """A stream outlives executors and refits, so it carries its own copy of the model's lookup arrays."""

    engine: Spark

    def _materialize(self, name: str, query: Sql) -> Relation:
        with self.engine.enter_stage(name):
            return self.engine.materialize_on_driver(query)


def predict_stream(
    engine: Any, fitted: FittedModel, stream: Any, options: ActionOptions, **unsupported: Any
) -> Any:
    """`unsupported` are the other arguments of `predict`, which must be None."""
    sql, relation = engine.sql, register_spark_frame(engine, stream)
    unsupported |= {"top": options.top, "reasons": options.reasons}
    if names := [name for name, value in unsupported.items() if value is not None]:
        raise OptionError(f"a stream cannot be scored with {names[0]}: {_ALTERNATIVE}")
    if not can_stream(sql, fitted, "predict", options):
        raise OptionError(
            f"this model {_describe_obstacle(fitted)}, and so cannot score a stream: {_ALTERNATIVE}"
        )
    source, attributes = (
        Source(relation, engine.get_column_types(relation)),
        deduplicate_by_column(fitted.attributes),
    )
    validate_output_names(source, options.prefix, options.get_output_names(fitted).values())
    columns = list(
        zip(source.find_columns([attribute.column for attribute in attributes]), attributes, strict=True)
    )
    cells = Cells(
        {a.field: a.normalize_cell(sql, sql.quote_name("s", column)) for column, a in columns},
        {a.field: source.columns[column] for column, a in columns},
    )
    run = _DriverTableRunner(engine)
    rows = stream_rows(engine, run, fitted, relation, cells, _ASSUMED_ROW_COUNT)
    return engine.create_stream(ActionBuilder(run, fitted, rows, options).build_action("predict"))


def _describe_obstacle(fitted: FittedModel) -> str:
    if fitted.related:
        return "reads related tables"
    if any(attribute.part in TEXT_KINDS for attribute in fitted.attributes):
        return "reads free text or tags"
    return 'takes a vote (vote="no" turns that off)' if fitted.method.name == "graded" else "is not graded"
