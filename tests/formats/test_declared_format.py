"""The names that the current format stores. A change to format_3.txt needs a new format and a migration."""

import json
import re
from dataclasses import fields
from pathlib import Path

import pytest
from support.duckdb_release import make_text_table, open_fixture

import awps_sql as awps
from awps_sql.related.features import Feature, FeatureSet, Link, TimeColumn, Value

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
SNAPSHOT = Path(__file__).with_name("format_3.txt")
# Between them, these have every optional table and scalar.
FITS = {
    "graded": {"rounds": 1, "vote": "yes"},
    "paper": {},
    "rules": {"max_conditions": 2},
    "naive_bayes": {},
    "tree": {},
    "kmeans": {},
    "ensemble": {"scheme": "corrected", "members": "naive_bayes,kmeans"},
}
RELEASED_MODELS = ("words", "tables_and_vote", "paper", "rules", "naive_words", "tree", "kmeans", "corrected")


def list_paths(scalars, prefix=""):
    for name, value in scalars.items():
        yield from list_paths(value, f"{prefix}{name}.") if isinstance(value, dict) else [prefix + name]


def describe_format(model):
    """A line for each table and scalar, with repeated columns as one. A member is its method's concern."""
    (tables, scalars), method = model.fitted.serialize(), model.info["method"]
    members = tuple(scalars["predictor"].pop("members", ()))
    shared_tables = ("labels", "kinds", "domain", "value_keys", "counts")
    lines = set()
    for name, table in tables.items():
        if not name.startswith(members):
            columns = {
                re.sub(r"_\d+$", "_N", column) for column in model.connection.sql(f"FROM {table}").columns
            }
            lines.add(
                f"{'all' if name in shared_tables else method} table {name}: {' '.join(sorted(columns))}"
            )
    for path in list_paths(scalars):
        lines.add(f"{method if path.startswith('predictor') else 'all'} scalar {path}")
    return lines


def test_fits_store_the_names_of_the_snapshot(con):
    rows, actual = make_text_table(600, seed=0), set()
    for method, options in FITS.items():
        exclude = [] if method in ("graded", "naive_bayes") else ["note", "tags", "seen", "joined", "shop"]
        model = awps.fit(
            rows, "churned", name=method, db=con, method=method, exclude=exclude, estimate=False, **options
        )
        actual |= describe_format(model)
    state = json.loads(model.stored_info["state"])
    actual.add(f"all table info: {' '.join(model.stored_info)}")
    actual.add(f"all state: {' '.join(state)}")
    actual.add(f"all attribute: {' '.join(state['attributes'][0])}")
    for stored_type in (FeatureSet, Feature, Link, TimeColumn, Value):
        names = " ".join(field.name for field in fields(stored_type))
        actual.add(f"all state: related {stored_type.__name__} {names}")
    assert sorted(actual) == SNAPSHOT.read_text().splitlines()


def test_migrations_give_the_names_of_the_snapshot(tmp_path):
    with open_fixture("release_0.3.0.duckdb.gz", tmp_path) as con:
        actual = set().union(*(describe_format(awps.load(name, con)) for name in RELEASED_MODELS))
    expected = set(SNAPSHOT.read_text().splitlines())
    assert actual == {line for line in expected if not re.match("all (table info|state|attribute):", line)}
