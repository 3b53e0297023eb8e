"""Carries owners and grants over to a model's copied and recreated objects."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ...compiler import Sql
from ..catalog import Catalog

type Rows = list[dict[str, Any]]


def copy_privileges(engine: Catalog, schema: str, name: str, copy: str) -> None:
    """Gives a new table the owner, grants and row security of the one that it copies."""
    objects = {row["name"]: row for row in engine.query_catalog("objects", schema=schema)}
    table, grants = objects[copy]["identity"], _read_grants(engine, schema)
    # The creator's default privileges may have opened the copy to others.
    others = {role for _, role in grants[copy]} - {objects[copy]["owner"]}
    statements = [
        *(f"REVOKE ALL ON {table} FROM {role}" for role in others),
        f"ALTER TABLE {table} OWNER TO {objects[name]['owner']}",
        *[f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY"] * objects[name]["has_row_security"],
        *(f"GRANT {privilege} ON {table} TO {role}" for privilege, role in grants[name]),
    ]
    engine.execute(Sql(";".join(statements)))


def revoke_extra_privileges(engine: Catalog, schema: str, reference_tables: Mapping[str, str]) -> None:
    """If a reference table is gone, as after a change of method, the current tables' common grants apply."""
    objects = {row["name"]: row for row in engine.query_catalog("objects", schema=schema)}
    grants = _read_grants(engine, schema)
    tables = [
        name for name, row in objects.items() if row["kind"] == "TABLE" and name not in reference_tables
    ]
    common = set.intersection(*(grants[name] for name in tables))
    statements = [
        f"REVOKE {privilege} ON {objects[name]['identity']} FROM {role} CASCADE"
        for name, reference in reference_tables.items()
        for privilege, role in grants[name] - (grants[reference] if reference in tables else common)
        if role != objects[name]["owner"]
    ]
    if statements:
        engine.execute(Sql(";".join(statements)))


def _read_grants(engine: Catalog, schema: str) -> dict[str, set[tuple[str, str]]]:
    """Each object's privileges, with their grantees."""
    grants = defaultdict(set)
    for row in engine.query_catalog("grants", schema=schema):
        grants[row["name"]].add((row["privilege"], row["grantee"]))
    return grants


def restore_privileges(engine: Catalog, schema: str, old_objects: Rows, grants: Rows) -> None:
    """Gives each recreated object its previous owner and grants.

    A new table gets those that all the tables had, and a new function those of `predict`.
    """
    old, current = {row["name"]: row for row in old_objects}, engine.query_catalog("grants", schema=schema)

    def select_grants(grants: Rows, name: str) -> set[tuple[str, ...]]:
        return {(g["privilege"], g["grantee"], g["grant_option"]) for g in grants if g["name"] == name}

    common = set.intersection(
        *(select_grants(grants, row["name"]) for row in old_objects if row["kind"] == "TABLE")
    )
    for row in engine.query_catalog("objects", schema=schema):
        previous, kind, name = old.get(row["name"]), row["kind"], row["identity"]
        statements = (
            [f"ALTER {kind} {name} SET ({previous['options']})"] if previous and previous["options"] else []
        )
        if not previous or previous["oid"] != row["oid"]:
            target = f"FUNCTION {name}" if kind == "FUNCTION" else name
            reference = previous or (old.get("function predict(anyelement)") if kind == "FUNCTION" else None)
            if reference:
                statements += [
                    f"REVOKE ALL ON {target} FROM {role}"
                    for _, role, _ in select_grants(current, row["name"])
                ]
            statements.append(f"ALTER {kind} {name} OWNER TO {(previous or old['info'])['owner']}")
            default_grants = common if kind != "FUNCTION" else set()
            for privilege, role, grant_option in (
                select_grants(grants, reference["name"]) if reference else default_grants
            ):
                statements.append(f"GRANT {privilege} ON {target} TO {role}{grant_option}")
        if statements:
            engine.execute(Sql(";".join(statements)))
