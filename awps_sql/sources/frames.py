"""pandas, Polars, Arrow and Spark frames, and DuckDB relations, as sources."""

from contextlib import suppress
from typing import Any

import duckdb
lazy import pandas as pd

from ..compiler import Sql
from ..engines import DuckDB, Engine, Spark, is_spark_frame
from ..errors import InputError
from .frame_types import convert_pandas_columns, convert_polars_columns, find_categorical_columns, is_pandas
from .source import Source, check_unique_names


def open_frame(engine: Engine, frame: Any) -> Source:
    if is_spark_frame(frame):
        return _open_spark_frame(engine, frame)
    is_frame = is_pandas(frame) or hasattr(frame, "__arrow_c_stream__") or hasattr(frame, "collect")
    if not is_frame or type(frame).__name__ == "Series":
        raise InputError(f"a source is a table name, a SELECT, a file or a frame, not {type(frame).__name__}")
    engine.require_duckdb("a frame as a source")
    name = engine.generate_temp_name("frame")
    if is_pandas(frame):
        engine.connection.register(name, convert_pandas_columns(frame))
    else:
        _register_arrow(engine, name, convert_polars_columns(frame))
    engine.cleanup.callback(_unregister, engine, name)
    relation = engine.sql.quote_name(name)
    if isinstance(engine, DuckDB) and is_pandas(frame) and "object" in map(str, frame.dtypes):
        relation = engine.copy_frame(relation)
    elif not (is_pandas(frame) or hasattr(frame, "num_rows") or hasattr(frame, "height")):
        # A stream or a relation can be read only once, or may give other rows the next time.
        relation = engine.copy_source(engine.sql.render(t"SELECT * FROM {relation}"))
    return Source(
        relation, engine.get_column_types(relation), categorical_columns=find_categorical_columns(frame)
    )


def _open_spark_frame(engine: Engine, frame: Any) -> Source:
    if is_spark_stream(frame):
        raise InputError("only predict takes a stream: for the rest, use writeStream.foreachBatch")
    # A source is read more than once, and a DataFrame may give other rows each time.
    relation = engine.copy_source(engine.sql.select_all(register_spark_frame(engine, frame)))
    return Source(relation, engine.get_column_types(relation))


def is_spark_stream(source: Any) -> bool:
    return is_spark_frame(source) and source.isStreaming


def register_spark_frame(engine: Engine, frame: Any) -> Sql:
    if not isinstance(engine, Spark):
        raise InputError(
            "a Spark DataFrame needs a model in Spark: give db=frame.sparkSession to fit or load"
        )
    check_unique_names(frame.columns)
    return engine.sql.quote_name(engine.register_frame(frame))


def _register_arrow(engine: Engine, name: str, frame: Any) -> None:
    try:
        engine.connection.register(name, frame)
    except duckdb.InvalidInputException:
        # A relation of another connection is passed as an Arrow stream.
        engine.connection.register(name, frame.__arrow_c_stream__())


def _unregister(engine: Engine, name: str) -> None:
    # In a caller's aborted transaction, the rollback removes the view.
    with suppress(duckdb.Error):
        engine.connection.unregister(name)


def fetch_frame_like(source: Any, engine: Engine, query: Sql) -> Any:
    """The query's rows: left in Spark if the source is one of its frames, or else in pandas."""
    if isinstance(engine, Spark) and is_spark_frame(source):
        return engine.create_dataframe(query)
    return engine.fetch_frame(query)


def append_predictions(frame: Any, predictions: Any, *, reordered: bool) -> Any:
    """The caller's columns and index never pass through the database."""
    positions = predictions.pop("awps_row_id") - 1
    rows = frame.iloc[positions] if reordered else frame
    return pd.concat([rows, predictions.set_axis(rows.index)], axis="columns")
