"""The functions that `import awps_sql as awps` gives."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

lazy import pandas as pd

from .engines import Engine, connect
from .errors import OptionError, warn
from .methods import DEFAULT_METHOD, list_option_names, make_method
from .model import Model, PathLike
from .options import pop_options, validate_number
from .pipeline.progress import show_progress
from .pipeline.trace import trace_statements
from .related.tables import RELATED_OPTION_NAMES, Events, Lookup, RelatedConfig
from .sources import FileOptions, open_source
from .sources.source import FILE_OPTION_NAMES
from .store import catalog, changes
from .training.columns import prepare_training_table
from .training.compare import build_comparison_query
from .training.fit import FitConfig, fit_and_store
from .training.related import add_features
from .training.roles import ROLE_NAMES, ColumnRoles
lazy from .macros.fit import build_install_statements

Names = str | Sequence[str]
_MODEL_COLUMNS = (
    "name",
    "method",
    "target",
    "training_rows",
    "attribute_count",
    "estimated_accuracy",
    "fitted_at",
)


def fit(
    source: Any,
    target: str,
    *,
    name: str | None = None,
    db: Any = None,
    method: str = DEFAULT_METHOD,
    key: str | None = None,
    positive: Any = None,
    exclude: Names = (),
    include: Names = (),
    categorical: Names = (),
    text: Names = (),
    case: str | None = None,
    group: str | None = None,
    split_by: str | None = None,
    weight: str | None = None,
    as_of: str | None = None,
    related: Sequence[Events | Lookup] = (),
    events: Names = (),
    lookup: Names = (),
    details: Names = (),
    replace: bool = False,
    keep_versions: int | None = None,
    estimate: bool = True,
    trace: PathLike | None = None,
    **options: Any,
) -> Model:
    """Fits a model to `source` and stores it in `db` as the schema `awps_<name>`.

    `options` are the method's own, and for a file `encoding`, `decimal`, `dates`, `missing` and `sheet`.
    The fit's messages are in the model's `notes`. `estimate=False` skips the estimate on validation rows.
    `keep_versions` is how many earlier versions stay when the model is replaced or refitted: at first three.
    `related` tables give features as they were at each row's `as_of`. `events`, `lookup` and `details` name
    such tables in the syntax of the command line.
    """
    files = FileOptions(**pop_options(options, FILE_OPTION_NAMES))
    roles = ColumnRoles(
        str(target), key, positive, exclude, include, categorical, case, text, group, split_by, weight
    )
    tables = RelatedConfig.create(as_of, related, events, lookup, details)
    config = FitConfig(source, roles, make_method(method, options), files, tables)
    with _open_engine(db, create=True, keep_open=True) as engine, trace_statements(engine, trace):
        name = _find_unused_name(engine) if name is None else name
        fit_and_store(engine, name, config, replacing=replace, keep_versions=keep_versions, estimate=estimate)
        return Model(engine, name)


def load(name: str, db: Any, *, read_only: bool = False) -> Model:
    """Opens a stored model, or one version of it, such as `churn@2`."""
    with _open_engine(db, read_only=read_only, keep_open=True) as engine:
        return Model(engine, name)


def models(db: Any) -> pd.DataFrame:
    """One row per model in the database."""
    return pd.DataFrame(list_models(db), columns=_MODEL_COLUMNS)


def list_models(db: Any, *, read_only: bool = False) -> list[dict[str, Any]]:
    with _open_engine(db, read_only=read_only) as engine, engine.open_transaction():
        return [
            {column: info.get(column) for column in _MODEL_COLUMNS} for info in catalog.list_infos(engine)
        ]


def drop(name: str, db: Any) -> None:
    """Removes a model with all its versions, and nothing else. `churn@2` removes that version alone."""
    with _open_engine(db) as engine, engine.open_transaction():
        changes.drop(engine, name)


def install(db: Any) -> None:
    """Adds `awps_fit` and the macros that use its models, which train and score with no Python."""
    with _open_engine(db, create=True) as engine, engine.open_transaction():
        engine.require_duckdb("install")
        for statement in build_install_statements():
            engine.execute(statement)


def compare(
    source: Any,
    target: str,
    *,
    db: Any = None,
    methods: Names = ("graded", "paper", "pmc"),
    folds: int | None = None,
    split_by: str | None = None,
    seed: int = 0,
    trace: PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Cross-validates methods on the same stratified folds (10 by default), and stores nothing.

    With `split_by` or `as_of`, trains on the earlier three quarters of the rows and tests on the rest.
    `options` are those of `fit`. A method's own goes to the methods that have it.
    """
    related = RelatedConfig.create(**pop_options(options, RELATED_OPTION_NAMES))
    if folds is not None and (split_by is not None or related):
        raise OptionError(f"give folds or {'as_of' if related else 'split_by'}, not both")
    if split_by is None and not related:
        folds = validate_number("folds", 10 if folds is None else folds, 2, 1000, whole=True)
    files = FileOptions(**pop_options(options, FILE_OPTION_NAMES))
    roles = ColumnRoles(str(target), split_by=split_by, **pop_options(options, ROLE_NAMES))
    method_options = {name: list_option_names(name) for name in _to_name_list(methods)}
    if not method_options:
        raise OptionError("name at least one method")
    if unused := [
        option for option in options if not any(option in names for names in method_options.values())
    ]:
        raise OptionError(f'none of these methods has the option "{unused[0]}"')
    configured = [
        make_method(name, {"seed": seed} | {option: options[option] for option in options if option in names})
        for name, names in method_options.items()
    ]
    with (
        _open_engine(db) as engine,
        trace_statements(engine, trace),
        show_progress(engine, "Comparing"),
        engine.open_transaction(),
    ):
        engine.check_may_store()
        opened = open_source(engine, source, [str(target)], files)
        features = add_features(engine, opened, roles, related)
        for note in (*opened.notes, *features.notes):
            warn(note)
        table = prepare_training_table(engine, features.source, features.roles)
        return engine.fetch_frame(build_comparison_query(engine, table, configured, folds, seed))


@contextmanager
def _open_engine(db: Any, *, keep_open: bool = False, **mode: bool) -> Iterator[Engine]:
    """An engine that is closed afterwards, unless `keep_open` hands it to a model."""
    engine = connect(db, **mode)
    try:
        yield engine
    except BaseException:
        engine.close_after_failure()
        raise
    if not keep_open and engine is not db:
        engine.close()


def _to_name_list(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in ([] if names is None else names)]


def _find_unused_name(engine: Engine) -> str:
    names = ("model" if number == 1 else f"model_{number}" for number in count(1))
    with engine.open_transaction():
        return next(name for name in names if not catalog.find_schema(engine, name))
