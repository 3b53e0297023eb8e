"""A dataclass of stored fields converts to tables and JSON scalars, and back."""

import json
from dataclasses import dataclass

from awps_sql.compiler import Relation, Sql
from awps_sql.pipeline.stored_fields import (
    deserialize,
    serialize,
    stored_component,
    stored_members,
    stored_scalar,
    stored_table,
)


@dataclass(frozen=True)
class Trees:
    splits: Relation = stored_table("tree_splits")
    count: int = stored_scalar("tree_count")


@dataclass(frozen=True)
class Model:
    coefficients: Relation | None = stored_table("coefficients")
    threshold: float | None = stored_scalar("threshold")
    trees: Trees | None = stored_component("trees", Trees)
    members: dict[str, Trees] = stored_members("members", lambda key: Trees)


def test_a_model_round_trips_under_its_declared_names():
    members = {"first": Trees(Sql("c"), 1), "second": Trees(Sql("d"), 2)}
    tables, scalars = serialize(model := Model(Sql("a"), 0.25, Trees(Sql("b"), 14), members))
    assert tables == {
        "coefficients": "a",
        "tree_splits": "b",
        "first_tree_splits": "c",
        "second_tree_splits": "d",
    }
    assert scalars == {
        "threshold": 0.25,
        "trees": {"tree_count": 14},
        "members": {"first": {"tree_count": 1}, "second": {"tree_count": 2}},
    }
    assert deserialize(Model, tables, json.loads(json.dumps(scalars))) == model


def test_an_absent_part_is_not_stored_and_comes_back_as_none():
    tables, scalars = serialize(model := Model(None, None, None, {}))
    assert (tables, scalars) == ({}, {"threshold": None, "members": {}})
    assert deserialize(Model, tables, scalars) == model
