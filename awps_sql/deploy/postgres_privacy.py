"""Hides a model's keys, and the training rows that scoring does not need, from all but its owner.

Row security with no policy does that under any grant, such as SELECT on all the tables of the schema.
"""

from collections.abc import Collection, Iterator, Mapping

from ..compiler import Relation, Sql

# A view would otherwise read with its owner's privileges.
_TRAINING_ROW_VIEWS = ("pattern_values", "training_patterns")


def build_row_security_statements(
    private_names: Collection[str], tables: Mapping[str, Relation]
) -> Iterator[Sql]:
    """A refit reuses its tables, and one that adds a vote must make the patterns readable again."""
    for name, table in tables.items():
        if name in private_names or name.endswith("patterns"):
            yield Sql(
                f"ALTER TABLE {table} {'ENABLE' if name in private_names else 'DISABLE'} ROW LEVEL SECURITY"
            )


def build_view_security_statements(views: Mapping[str, Relation]) -> Iterator[Sql]:
    for name in filter(views.__contains__, _TRAINING_ROW_VIEWS):
        yield Sql(f"ALTER VIEW {views[name]} SET (security_invoker = true)")
