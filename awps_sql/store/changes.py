"""Every change to a stored model. One that publishes a version first upgrades the whole schema."""

from collections.abc import Callable

from ..engines import Engine
from ..errors import ExistsError, ModelError, OptionError, warn
from ..scoring.fitted import FittedModel
from .catalog import find_schema, get_model_name, get_schema_name, open_history, split_name
from .format import FORMAT_VERSION, Info
from .history import History
from .schema import ModelSchema, lock_schema, open_schema
from .upgrade import upgrade_schema


def validate_writable(engine: Engine, name: str, *, replacing: bool) -> None:
    """Rejects, before any work, a name that cannot be written."""
    engine.check_may_write()
    if split_name(engine, name)[1] is not None:
        raise OptionError(f'"{name}" names a version: a model\'s own name cannot end in @ and a number')
    engine.check_schema_name(get_schema_name(name))
    if _is_taken(engine, name):
        # Two fits that kept their read locks would deadlock when they came to write.
        with engine.open_rollback_savepoint():
            open_schema(engine, name)
        if not replacing:
            raise ExistsError(
                f'the model "{name}" exists: pass --replace (in Python, replace=True) to replace it'
            )


def save(
    engine: Engine,
    fitted: FittedModel,
    info: Info,
    *,
    replacing: bool,
    keep_versions: int | None = None,
    approve: Callable[[Info, Info], Info] | None = None,
) -> None:
    """Copies a fitted model's work tables into its schema, as the next version of any model of that name.

    Once that model is locked, `approve` is given its `info` and the new one. It returns the `info` to
    store, or raises.
    """
    name, before = info["name"], None
    _reserve_name(engine, name)
    if not replacing:
        # Another job may have taken the name during the fit.
        validate_writable(engine, name, replacing=False)
    if _is_taken(engine, name):
        schema, before = lock_schema(engine, name)
        old = before.current
        info = info | {
            "version": before.next_number,
            "replaced_version": old["version"],
            "keep_versions": old["keep_versions"],
        }
        info = approve(old, info) if approve else info
        _warn_threshold_changed(old, info)
        before = upgrade_schema(schema, before)
    else:
        schema = ModelSchema(engine, find_schema(engine, name) or get_schema_name(name))
        info = info | {"replaced_version": None}
    # The schema keeps its name, which may differ from `name` in letter case.
    info |= {"name": get_model_name(schema.name)}
    if keep_versions is not None:
        info |= {"keep_versions": keep_versions}
    schema.publish(fitted, before, before.switch_to(info) if before else History(info, []), fitted.tables)


def roll_back(engine: Engine, name: str, number: int | None) -> None:
    """Makes a kept version current, and keeps the one that was current."""
    schema, before = lock_schema(engine, name)
    info = before.get_previous_version() if number is None else before.get_version(number)
    if info is before.current:
        return
    _warn_threshold_changed(before.current, info)
    before = upgrade_schema(schema, before)
    info = before.get_version(info["version"])
    fitted = schema.get_kept(info).load(engine)
    after = before.switch_to(info | {"keep_versions": before.current["keep_versions"]})
    schema.publish(fitted, before, after, fitted.tables if engine.sql.has_transactional_ddl else {})


def save_threshold(engine: Engine, name: str, model_id: str, threshold: float | None) -> None:
    """`model_id` is that of the version on which the threshold was chosen."""
    name, number = split_name(engine, name)
    schema, before = lock_schema(engine, name)
    info = before.current if number is None else before.get_version(number)
    if info["model_id"] != model_id:
        raise ModelError(f'the model "{name}" has changed meanwhile, so the threshold was not saved')
    changes = {"threshold": threshold}
    if info is not before.current:
        return schema.write_past_versions(before, before.update_version(info["version"], changes))
    # The macros and functions contain the threshold.
    before = upgrade_schema(schema, before)
    fitted = schema.get_current(before.current).load(engine)
    schema.publish(fitted, before, before.update_version(info["version"], changes), {})


def rename(engine: Engine, name: str, new_name: str) -> None:
    if split_name(engine, name)[1] is not None:
        raise OptionError(f'"{name}" is one version, and only a whole model can be renamed')
    _reserve_name(engine, new_name)
    if split_name(engine, new_name)[1] is None and _is_taken(engine, new_name):
        raise ExistsError(f'the name "{new_name}" is taken: drop or rename that one first')
    validate_writable(engine, new_name, replacing=False)
    schema, history = lock_schema(engine, name)
    history = upgrade_schema(schema, history)
    current, new_schema = schema.get_current(history.current), ModelSchema(engine, get_schema_name(new_name))
    info, *past = (row | {"name": new_name} for row in history.rows)
    statements = new_schema.build_statements(current.load(engine), History(info, past))
    tables = [*current.table_names.values(), *schema.list_kept_tables(history)]
    with engine.enter_stage("saving"):
        engine.rename_schema(schema.name, new_schema.name, tables, statements)
        new_schema.restrict_privileges(history)


def upgrade(engine: Engine, name: str) -> bool:
    """Rewrites a model and its kept versions in the current format. False if they are in it already."""
    if split_name(engine, name)[1] is not None:
        raise OptionError(f'"{name}" is one version, and only a whole model can be upgraded')
    with engine.open_rollback_savepoint():
        if all(info["format_version"] == FORMAT_VERSION for info in open_history(engine, name)[1].versions):
            return False
    schema, history = lock_schema(engine, name)
    return upgrade_schema(schema, history) is not history


def drop(engine: Engine, name: str) -> None:
    """Removes a model with all its versions, or the one version that `name` ends in."""
    engine.check_may_write()
    name, number = split_name(engine, name)
    if number is None and (schema_name := find_schema(engine, name)) and engine.is_abandoned(schema_name):
        return engine.drop_schema(schema_name)
    schema, history = lock_schema(engine, name)
    if number is None:
        return engine.drop_schema(schema.name)
    if history.get_version(number) is history.current:
        raise ModelError(
            f'version {number} is the current one: roll back first, or drop "{name}" with all its versions'
        )
    schema.write_past_versions(history, history.remove_version(number))


def _warn_threshold_changed(old: Info, new: Info) -> None:
    if new["threshold"] != old["threshold"]:
        was, now = ("none" if info["threshold"] is None else f"{info['threshold']:g}" for info in (old, new))
        warn(f"With version {new['version']}, the saved threshold changes from {was} to {now}.")


def _reserve_name(engine: Engine, name: str) -> None:
    """With no transaction, a schema that another thread is filling would look abandoned."""
    if not engine.sql.has_transactional_ddl:
        engine.lock_schema(get_schema_name(name))


def _is_taken(engine: Engine, name: str) -> bool:
    schema = find_schema(engine, name)
    return schema is not None and not engine.is_abandoned(schema)
