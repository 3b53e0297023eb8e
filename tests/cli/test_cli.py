import csv
import json
import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest
from support.cli import run_cli
from support.paths import ROOT
from support.tables import PENGUINS, make_customers
from typer import Exit

import awps_sql as awps
from awps_sql.cli import score


@pytest.fixture(scope="module")
def directory_template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("template")
    make_customers().reset_index(names="id").to_csv(directory / "customers.csv", index=False)
    make_customers(50, seed=1).reset_index(names="id").to_csv(directory / "new.csv", index=False)
    arguments = ("--target", "churned", "--key", "id", "--rounds", 1)
    return directory, run_cli(directory, "fit", "churn", "customers.csv", *arguments).stdout


@pytest.fixture
def fit_output(directory_template, tmp_path):
    """Puts the model `churn` in `tmp_path`, and returns what its fit printed."""
    directory, stdout = directory_template
    shutil.copytree(directory, tmp_path, dirs_exist_ok=True)
    return stdout


def test_demo(cli):
    printed = cli("demo").stdout
    assert all(word in printed for word in ("CC0", "importance", "predicted_species", "Gentoo", "accuracy"))


@pytest.mark.slow
def test_model_lifecycle(cli, fit_output):
    assert fit_output.splitlines()[-1].startswith("Expected accuracy")
    rows = list(
        csv.DictReader(cli("predict", "churn", "new.csv", "--top", 5, "--reasons", 2).stdout.splitlines())
    )
    assert len(rows) == 5
    assert rows[0]["reasons"].count(";") == 1
    assert "Scored 50" in cli("predict", "churn", "new.csv", "--into", "scored", "--append").stdout
    again = cli("predict", "churn", "new.csv", "--into", "scored", "--append", "--key", "id,tenure").stdout
    assert again == "Scored 0 row(s) into scored; skipped 50 already scored.\n"
    assert json.loads(cli("evaluate", "churn", "new.csv", "--json").stdout)["accuracy"] > 0.7
    assert "Confusion" in cli("evaluate", "churn", "new.csv", "--roc").stdout
    assert "contribution" in cli("explain", "churn", "new.csv").stdout
    assert "information_gain" in cli("show", "churn").stdout
    before = json.loads(cli("show", "churn", "--json").stdout)["info"]["model_id"]
    cli("refit", "churn")
    assert json.loads(cli("show", "churn", "--json").stdout)["info"]["model_id"] != before
    assert "churn" in cli("models").stdout
    cli("drop", "churn")
    assert json.loads(cli("models", "--json").stdout) == []


@pytest.mark.slow
def test_drift_sets_the_exit_status(cli, fit_output, tmp_path):
    cli("drift", "churn", "customers.csv", "--fail-above", 0.1)
    make_customers(seed=1).assign(contract="monthly").to_csv(tmp_path / "later.csv", index=False)
    assert cli("drift", "churn", "later.csv", "--fail-above", 0.25, status=3).stderr.endswith(
        "for: (positive probability), contract\n"
    )


@pytest.fixture(scope="module")
def db():
    with duckdb.connect() as con:
        awps.fit("SELECT range % 9 AS k, k > 4 AS y FROM range(90)", "y", name="m", db=con, method="pmc")
        yield con


@pytest.mark.parametrize("limit", [float("nan"), float("inf"), -1.0])
def test_drift_rejects_an_invalid_limit(db, limit):
    with pytest.raises(awps.OptionError, match="fail-above"):
        score.drift(name="m", source="SELECT 1 AS k", db=db, fail_above=limit)


@pytest.mark.parametrize("psi", [None, float("nan")])
def test_drift_fails_on_an_unknown_psi(db, monkeypatch, psi):
    monkeypatch.setattr(
        awps.Model, "fetch_actions", lambda *_, **__: {"drift": [{"attribute": "k", "psi": psi}]}
    )
    with pytest.raises(Exit) as caught:
        score.drift(name="m", source="SELECT 1 AS k", db=db, fail_above=0.25)
    assert caught.value.exit_code == 3


def test_a_terminal_shows_nested_values_once_progress_is_gone(db, monkeypatch, capsys):
    @contextmanager
    def progress(*_):
        yield
        print("progress gone")

    monkeypatch.setattr("awps_sql.model.handle.show_progress", progress)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "300")
    rows = "SELECT 1 AS k, [[1], [2, 3]] AS l, {'a': [4]} AS s, MAP {5: 6} AS m, 'x'::BLOB AS b"
    score.predict(name="m", source=rows, db=db)
    printed = capsys.readouterr().out
    assert printed.startswith("progress gone")
    assert all(text in printed for text in ("[[1], [2, 3]]", "{'a': [4]}", "{5=6}"))


def test_compare_reads_the_default_database(cli, tmp_path):
    with duckdb.connect(tmp_path / "awps.duckdb") as con:
        con.from_df(make_customers()).create("customers")
    assert (
        "pmc" in cli("compare", "customers", "--target", "churned", "--methods", "pmc", "--folds", 2).stdout
    )


def test_compare(cli, tmp_path):
    arguments = (
        "compare",
        PENGUINS,
        "--target",
        "species",
        "--methods",
        "paper,pmc",
        "--folds",
        3,
        "--keep",
        4,
    )
    assert [row["method"] for row in json.loads(cli(*arguments, "--json").stdout)] == ["paper", "pmc"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit m absent.csv --target y", "no file absent.csv"),
        (f"fit m {PENGUINS} --target specie", 'did you mean "species"'),
        (f"fit m {PENGUINS} --target species --method magic", "unknown method"),
        (f"fit m {PENGUINS} --target species --keep 2", 'no option "keep"'),
        (f"fit m {PENGUINS} --target species --positive Emperor", "not a value"),
        ("show m --db absent.duckdb", "no database file"),
    ],
)
def test_invalid_calls_get_a_message(cli, command, message):
    assert message in cli(*command.split(), status=1).stderr


def test_a_terminal_gets_a_table_in_which_text_stays_text(fit_output, tmp_path):
    make_customers(2).assign(note="[bold]\x1b[2J").to_csv(tmp_path / "odd.csv", index=False)
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "awps_sql", "predict", "churn", "odd.csv"]
    subprocess.run(command, cwd=tmp_path, stdout=terminal, env=os.environ | {"COLUMNS": "300"}, check=True)
    printed = os.read(reader, 1 << 16).decode()
    assert "─" in printed
    assert r"[bold]\x1b[2J" in printed


def test_help_loads_no_engine():
    code = "import sys, awps_sql.cli; print({'duckdb', 'pandas', 'sqlglot'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_version_is_the_changelogs_latest(cli_process):
    changelog = (ROOT / "CHANGELOG.md").read_text()
    latest = re.search(r"(?m)^## (\d\S*)", changelog)[1]
    assert cli_process("--version").stdout == f"awps-sql {latest}\n"
