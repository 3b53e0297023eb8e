"""Finds a model's schema in a database, and loads any of its versions."""

import re

from ..compiler import Relation
from ..deploy.versions import PAST_VERSIONS, VERSION_VIEWS
from ..engines import Engine
from ..errors import ModelError, OptionError
from ..scoring.fitted import FittedModel
from ..sources.source import format_names
from .format import FORMAT_VERSION, PRODUCT, Info, StoredVersion
from .history import History
from .migrations import add_missing_columns, has_version_history

SCHEMA_PREFIX = "awps_"
# PostgreSQL truncates an identifier at 63 bytes.
_MAX_NAME_BYTES = 63 - len(SCHEMA_PREFIX)


def get_schema_name(name: str) -> str:
    if not isinstance(name, str) or not name.strip() or len(name.encode()) > _MAX_NAME_BYTES:
        raise OptionError(f"a model's name is a text of 1 to {_MAX_NAME_BYTES} bytes, not {name!r}")
    return SCHEMA_PREFIX + name


def get_model_name(schema: str) -> str:
    return schema[len(SCHEMA_PREFIX) :]


def split_name(engine: Engine, name: str) -> tuple[str, int | None]:
    """`churn@2` as a model's name and a version, unless it is the whole name of a model."""
    match = re.fullmatch(r"(.+)@([0-9]{1,9})", name, re.S) if isinstance(name, str) else None
    if not match or (SCHEMA_PREFIX + name).lower() in map(str.lower, engine.list_schemas()):
        return name, None
    return match[1], int(match[2])


def find_schema(engine: Engine, name: str) -> str | None:
    schema_name = get_schema_name(name).lower()
    return next((schema for schema in engine.list_schemas() if schema.lower() == schema_name), None)


def read_info(engine: Engine, schema: str) -> Info | None:
    """The `info` row, or None if the schema is not an awps-sql model."""
    table = engine.sql.quote_name(schema, "info")
    columns = engine.get_column_types(table) if engine.get_relation_kind([schema, "info"]) else {}
    if "product" not in columns or "format_version" not in columns:
        return None
    rows = engine.fetch_rows(t"SELECT * FROM {table} WHERE product = {PRODUCT}")
    if len(rows) != 1:
        return None
    # The schema's name is authoritative, since its owner may have renamed it.
    info = add_missing_columns(rows[0])
    is_renamed = schema.lower() != (SCHEMA_PREFIX + info["name"]).lower()
    return info | {"name": get_model_name(schema)} if is_renamed else info


def list_infos(engine: Engine) -> list[Info]:
    schemas = [schema for schema in sorted(engine.list_schemas()) if schema.startswith(SCHEMA_PREFIX)]
    infos = (read_info(engine, schema) for schema in schemas if engine.may_read(schema, "info"))
    return [info for info in infos if info]


def open_info(engine: Engine, name: str) -> tuple[str, Info]:
    schema = find_schema(engine, name)
    if schema is None:
        others = [info["name"] for info in list_infos(engine)]
        hint = f"; there are {format_names(others)}" if others else " here"
        raise ModelError(f'there is no model "{name}"{hint}')
    info = read_info(engine, schema)
    if info is None:
        engine.check_sees_commits(f'the model "{name}" may have been refitted since your transaction began')
        raise ModelError(f'the schema "{schema}" is not an awps-sql model, and is left alone')
    _validate_format(info)
    return schema, info


def open_history(engine: Engine, name: str) -> tuple[str, History]:
    schema, info = open_info(engine, name)
    rows = []
    if has_version_history(info):
        table = engine.sql.quote_name(schema, PAST_VERSIONS)
        rows = engine.fetch_rows(t"SELECT * FROM {table} WHERE version <> {info['version']} ORDER BY version")
    for row in rows:
        _validate_format(row)
    return schema, History(info, [row | {"name": info["name"]} for row in rows])


def _validate_format(info: Info) -> None:
    if info["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f'the model "{info["name"]}" has format version {info["format_version"]}, and this release reads'
            f" up to {FORMAT_VERSION}: upgrade awps-sql"
        )


def find_version(engine: Engine, name: str) -> StoredVersion:
    """The current version, or the one that `name` ends in."""
    name, number = split_name(engine, name)
    schema, info = open_info(engine, name)
    if number is None or number == info["version"]:
        return StoredVersion(engine.sql, schema, info)
    return StoredVersion(engine.sql, schema, open_history(engine, name)[1].get_version(number), is_kept=True)


def locate_version(engine: Engine, info: Info) -> StoredVersion:
    """The stored version that has this `info`."""
    schema, current = open_info(engine, info["name"])
    return StoredVersion(engine.sql, schema, info, is_kept=info["version"] != current["version"])


def load(engine: Engine, name: str) -> tuple[FittedModel, Info]:
    """The `info` is as stored, with its own `format_version`."""
    version = find_version(engine, name)
    return version.load(engine), version.info


def list_info_relations(engine: Engine, info: Info) -> dict[str, Relation]:
    """A version's `info`, and the views of all versions."""
    version = locate_version(engine, info)
    names = ("info", *VERSION_VIEWS * has_version_history(info))
    relations = {name: engine.sql.quote_name(version.schema, name) for name in names}
    if version.is_kept:
        past = engine.sql.quote_name(version.schema, PAST_VERSIONS)
        is_same = t"model_id = {info['model_id']} AND state IS NOT NULL"
        relations["info"] = engine.sql.render(t"(SELECT * FROM {past} WHERE {is_same})")
    return relations


def is_unchanged(engine: Engine, name: str, fitted: FittedModel, info: Info) -> bool:
    """Whether `load` would give the same again."""
    if name != info["name"] and split_name(engine, name)[1] is not None:
        # A refit or a rollback moves a version's tables without changing its `info`.
        version = find_version(engine, name)
        return version.info == info and version.tables["labels"] == fitted.summary.labels
    if not (schema := find_schema(engine, info["name"])):
        return False
    rows = engine.fetch_rows(t"SELECT * FROM {engine.sql.quote_name(schema, 'info')}")
    return [add_missing_columns(row) | {"name": info["name"]} for row in rows] == [info]
