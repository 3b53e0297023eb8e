"""Stores a model of every kind, with its results, as the fixture of the installed release.

Run it once, when releasing: cd tests && python -m support.duckdb_release
"""

import gzip
import tempfile
import unicodedata
import warnings
from importlib.metadata import version
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import awps_sql as awps
from support.paths import FIXTURES
from support.tables import make_customers, make_tickets

SINGLE = ("graded", "paper", "pmc", "rules", "naive_bayes", "tree", "kmeans")
SCHEMES = ("average", "parallel", "serial", "gated", "parallel_serial", "corrected")
# Name -> training rows, target and options.
MODELS = {
    **{method: (150, "churned", {"method": method}) for method in SINGLE},
    **{scheme: (80, "churned", {"method": "ensemble", "scheme": scheme, "trees": 3}) for scheme in SCHEMES},
    "forest": (150, "churned", {"method": "forest", "trees": 3}),
    "blocks": (6100, "churned", {"vote": "yes", "rounds": 0}),
    "three_classes": (150, "contract", {"key": "id", "class_weight": "balanced"}),
    "unbinned": (150, "contract", {"method": "paper", "binning": "none", "categorical": "tenure"}),
}
# These also learn from free text, tags and a timestamp.
FORMAT_2_MODELS = {
    "words": (600, "churned", {"rounds": 2}),
    "words_of_three_classes": (600, "contract", {"rounds": 2}),
    "naive_words": (300, "churned", {"method": "naive_bayes"}),
    "tables": (900, "churned", {"exclude": ["note", "tags"], "rounds": 2, "vote": "no"}),
    "tables_and_vote": (
        900,
        "town",
        {"exclude": ["note", "tags"], "rounds": 2, "vote": "yes", "case": "ignore"},
    ),
    "covering_rules": (300, "churned", {"exclude": ["note", "tags"], "method": "rules", "coverage": 0.9}),
}
ACTIONS = ("scores", "explain", "matches", "evaluate")


def open_fixture(file_name, directory):
    """Connects to a decompressed copy of a database of tests/fixtures."""
    (path := directory / "old.duckdb").write_bytes(gzip.decompress((FIXTURES / file_name).read_bytes()))
    return duckdb.connect(path)


def make_base_table(rows, seed):
    random = np.random.default_rng(seed)
    towns = ["Oslo", "oslo ", "Malmö", unicodedata.normalize("NFD", "Besançon"), None]
    return make_customers(rows, seed).assign(
        id=range(rows),
        town=random.choice(towns, rows),
        shop=[f"{code:03}" for code in random.integers(1, 60, rows)],
    )


def make_text_table(rows, seed):
    base, random = make_base_table(rows, seed), np.random.default_rng(seed)
    is_mixed = (base.tenure > 30) ^ base.paperless
    moods = np.where((base.churned == "yes") ^ (random.random(rows) < 0.2), "cancel", "thanks")
    hours = pd.to_timedelta(random.integers(0, 12, rows) + 12 * (base.contract == "monthly"), unit="h")
    return base.assign(
        note=make_tickets(rows, seed).note + moods,
        tags=[",".join(f"tag{n}" for n in random.integers(0, 12, 2 + k % 2)) for k in range(rows)],
        seen=base.joined + hours,
        churned=base.churned.where(random.random(rows) < 0.5, np.where(is_mixed, "yes", "no")),
        town=base.town.where(is_mixed, "Oslo"),
    )


def make_new_rows():
    rows = make_text_table(24, seed=1).astype({"tenure": str, "paperless": str})
    rows.loc[:3, "tenure"] = ["500", " 7 ", "NA", "12.0"]
    rows.loc[4:7, "town"] = ["OSLO", "Bergen", "", "malmö"]
    rows.loc[8:9, "shop"] = ["7", "999"]
    rows.loc[10:12, "paperless"] = ["Y", "0", "?"]
    return rows


def store_models(con):
    con.from_df(make_new_rows()).create("new")
    for name, (rows, target, options) in (MODELS | FORMAT_2_MODELS).items():
        training_rows = (make_base_table if name in MODELS else make_text_table)(rows, seed=0)
        model = awps.fit(training_rows, target, name=name, db=con, **options)
        model.predict("new", into=f"predict_{name}", reasons=2)
        for action in ACTIONS:
            if action != "matches" or options.get("method", "graded") in ("graded", "paper", "pmc"):
                con.execute(f"CREATE TABLE {action}_{name} AS FROM awps_{name}.{action}('new')")
    store_versions(con)
    awps.install(con)
    con.from_df(make_text_table(600, seed=0)).create("known")
    for method, options in (("graded", "rounds := 2"), ("paper", "method := 'paper'")):
        con.execute(f"CREATE TABLE row_{method} AS FROM awps_fit('known', 'churned', {options})")
        con.execute(f"CREATE TABLE predict_row_{method} AS FROM awps_predict('row_{method}', 'new')")
    installed = "SELECT function_name FROM duckdb_functions() WHERE schema_name = 'main' AND NOT internal"
    for (name,) in con.execute(installed).fetchall():
        con.execute(f"DROP MACRO TABLE {name}")


def store_versions(con):
    """The first version has a saved threshold."""
    model = awps.fit(make_base_table(150, seed=0), "churned", name="versioned", db=con, method="naive_bayes")
    model.save_threshold(0.2)
    model.predict("new", into="predict_version_1")
    model = awps.fit(make_base_table(150, seed=2), "churned", name="versioned", db=con, replace=True)
    model.predict("new", into="predict_version_2")


if __name__ == "__main__":
    warnings.simplefilter("ignore", awps.AwpsWarning)
    with tempfile.TemporaryDirectory() as directory, duckdb.connect() as con:
        store_models(con)
        con.execute(f"ATTACH '{directory}/f.duckdb' AS f (STORAGE_VERSION 'v1.4.0', BLOCK_SIZE 16384)")
        con.execute("COPY FROM DATABASE memory TO f; DETACH f")
        path = FIXTURES / f"release_{version('awps-sql')}.duckdb.gz"
        with path.open("xb") as file:
            file.write(gzip.compress(Path(directory, "f.duckdb").read_bytes()))
