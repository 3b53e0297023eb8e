"""Runs the examples of the docs as a reader would, and checks that the references are complete."""

import inspect
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support.paths import ROOT
from typer.main import get_command

import awps_sql as awps
from awps_sql.cli import app

COMMANDS = {
    "sh": ["bash", "-e"],
    "python": [sys.executable, "-"],
    "sql": ["duckdb", "-bail"],
}
# The members of `Model` that only the command line and `AWPSClassifier` use.
INTERNAL_MEMBERS = {
    *("fetch_actions", "fetch_comparison", "fetch_views", "list_features", "list_versions", "open_query"),
    *("fitted", "stored_info"),
}


def read_sections(page):
    """The text under each heading, by its anchor."""
    sections = re.findall(r"(?ms)^#+ ([^\n]+)\n(.*?)(?=^#+ |\Z)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"): text for title, text in sections}


def matches_output(documented, printed):
    """Whether `printed` matches `documented`, ignoring whitespace. `...` matches anything."""
    parts = (re.escape(" ".join(part.split())) for part in documented.split("..."))
    return bool(re.fullmatch(".*".join(parts), " ".join(printed.split())))


def test_shown_output_is_compared_whole():
    assert matches_output("a  1\n...\nc (3)", "a 1\nb 2\nc (3)\n")
    assert not any(
        matches_output("a 1\n...\nc 3", printed) for printed in ("a 2 b c 3", "a 1 b c 3 d", "a 1")
    )


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/monthly-job.md"])
def test_examples_run_and_print_what_is_shown(page, tmp_path):
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    programs = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {name: value for name, value in os.environ.items() if name != "AWPS_DB"}
    environment |= {"PATH": programs, "COLUMNS": "100"}
    text = (ROOT / page).read_text()
    blocks = re.findall(r"```(sh|python|sql)\n(.*?)```(?:\n```text\n(.*?)```)?", text, re.S)
    assert len(blocks) >= 3
    database = re.search(r"(\w+\.duckdb)", text)[1]
    for language, code, documented in blocks:
        if not code.startswith("make "):
            command = COMMANDS[language] + [database] * (language == "sql")
            streams = {"input": code, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
            process = subprocess.run(command, cwd=tmp_path, env=environment, **streams)
            assert process.returncode == 0, f"{code}\n{process.stdout}"
            assert not documented or matches_output(documented, process.stdout), f"{code}\n{process.stdout}"


def test_the_manual_has_every_command_with_its_options():
    """An option is in its command's section, or in a table of shared ones that the section links to."""
    sections, missing = read_sections(ROOT / "docs/cli.md"), []
    for name, command in get_command(app).commands.items():
        section = sections.get(name, "")
        linked = [sections[anchor] for anchor in re.findall(r"\]\(#([\w-]+)\)", section)]
        named = set(re.findall(r"--[a-z-]+", " ".join([section, *linked, sections["command-line"]])))
        flags = {flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")}
        missing += [name] * (f"awps {name}" not in section) + [f"{name} {flag}" for flag in flags - named]
    assert missing == []


def test_the_manual_has_every_python_name_and_argument():
    page = (ROOT / "docs/python.md").read_text()
    code = set(re.findall(r"\w+", " ".join(re.findall(r"`+[^`]+`+", page))))
    members = {name: getattr(awps.Model, name) for name in dir(awps.Model) if name[0] != "_"}
    public = {name: getattr(awps, name) for name in awps.__all__} | members
    missing = []
    for name in public.keys() - INTERNAL_MEMBERS:
        arguments = (
            inspect.signature(public[name]).parameters.values() if inspect.isfunction(public[name]) else ()
        )
        named = [argument.name for argument in arguments if argument.kind != argument.VAR_KEYWORD]
        missing += [f"{name}: {word}" for word in {name, *named} - code - {"self"}]
    assert missing == []


def parse_table_cells(markdown):
    """The rows of the tables in a text, whatever their padding."""
    rows = re.findall(r"^\|(.*)\|$", markdown, re.M)
    return [[cell.strip() for cell in row.split("|")] for row in rows if row.strip("-:| ")]


@pytest.fixture
def walkthrough(cli, tmp_path):
    """The page, after its one command has run."""
    page = (ROOT / "docs/walkthrough.md").read_text()
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    [command] = re.findall(r"```sh\nawps (.*?)```", page, re.S)
    cli(*shlex.split(command))
    return page


@pytest.mark.parametrize("exported", [False, True])
def test_the_walkthrough_shows_real_output(walkthrough, exported, cli, tmp_path):
    script = "".join(re.findall(r"```sql\n(.*?)```", walkthrough, re.S))
    if exported:
        script = cli(*re.search(r"`awps (export .*?)`", walkthrough)[1].split()).stdout + script
    client = [Path(sys.executable).with_name("duckdb"), "-bail", "-markdown"]
    database = tmp_path / ("empty.duckdb" if exported else "shop.duckdb")
    process = subprocess.run([*client, database], input=script, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert parse_table_cells(process.stdout) == parse_table_cells(walkthrough) != []


def test_the_walkthroughs_query_is_the_shipped_one(walkthrough, tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as con:
        con.execute(re.search(r"PREPARE .*?;", walkthrough, re.S)[0])
        con.execute("""
            CREATE TABLE everyone AS
            FROM unnest(['youth', 'middle_aged', 'senior', 'unseen', NULL]) AS a (age),
                unnest(['low', 'medium', 'high', 'unseen']) AS i (income),
                unnest(['yes']) AS s (student),
                unnest(['fair', 'excellent', NULL]) AS c (credit_rating)
        """)
        actual = con.execute("EXECUTE classify(source := 'everyone')").fetchall()
        assert len(actual) > 60
        assert actual == con.execute("FROM awps_buys.plain('everyone')").fetchall()


def test_links_resolve():
    broken = []
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / link if link else page
            if not target.exists() or (anchor and anchor not in read_sections(target)):
                broken.append(f"{page.name}: {link}#{anchor}")
    assert broken == []
