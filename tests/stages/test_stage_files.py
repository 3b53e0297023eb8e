"""Each stage file declares its inputs, is called with exactly those, and runs when pasted into a client."""

import ast
import re
from itertools import takewhile
from typing import NamedTuple

import pytest
import sqlglot
from sqlglot import exp
from support.engine_clients import run_duckdb_cli
from support.paths import ROOT
from support.stage_files import STAGES, TEXTS

from awps_sql.compiler.stage import load_stage
from awps_sql.limits import CONSTANTS

SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted((ROOT / "awps_sql").rglob("*.py"))
}
# Only these may pass on a stage's name and inputs that they were given.
FORWARDING_MODULES = (
    "awps_sql/compiler/dialects/base.py",
    "awps_sql/compiler/dialects/spark.py",
    "awps_sql/engines/catalog.py",
    "awps_sql/pipeline/runner.py",
    "awps_sql/pipeline/eager_runner.py",
    "awps_sql/pipeline/views.py",
)
RUNNER_METHODS = {"materialize", "materialize_lookup", "inline", "render", "fetch_row", "fetch_rows"}
ENGINE_STAGE_METHODS = {"render_engine_stage", "query_catalog"}
GRAIN_PREFIXES = ("One row per ", "A fragment: ")


class StageCall(NamedTuple):
    location: str
    # The stage files that it names: for an engine's stage, that of each engine. None if it is not a literal.
    stages: list[str] | None
    # None stands for `**inputs`.
    keywords: set[str | None]


def find_stage_calls(path, source):
    for call in ast.walk(ast.parse(source)):
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.args):
            continue
        receiver, method = ast.unparse(call.func.value), call.func.attr
        is_runner = re.search(r"(run|runner|Runner\(.*\))$", receiver) or (
            receiver == "self" and "/pipeline/" in path
        )
        is_view = method == "add" and receiver.endswith("views")
        is_engine_stage = method in ENGINE_STAGE_METHODS
        if is_view or is_engine_stage or method == "render_stage" or (is_runner and method in RUNNER_METHODS):
            name, stages = call.args[1 if is_view else 0], None
            if isinstance(name, ast.Constant):
                pattern = f"engines/\\w+/{name.value}" if is_engine_stage else name.value
                stages = [stage for stage in STAGES if re.fullmatch(pattern, stage)]
            yield StageCall(f"{path}:{call.lineno}", stages, {keyword.arg for keyword in call.keywords})


def list_call_errors(calls):
    errors = []
    for call in calls:
        if call.stages is None or None in call.keywords:
            errors.append(f"{call.location} needs a literal stage name and explicit keywords")
        elif not call.stages:
            errors.append(f"{call.location} names no stage file")
        for stage in call.stages or ():
            if difference := load_stage(stage).input_names ^ call.keywords - {None}:
                errors.append(f"{call.location} and {stage} differ in {sorted(difference)}")
    return errors


@pytest.fixture(scope="module")
def stage_calls():
    return [
        call
        for path, source in SOURCES.items()
        for call in find_stage_calls(path, source)
        if call.stages is not None or path not in FORWARDING_MODULES
    ]


def find_inputs(stage):
    """What the stage's `Reads` and `Parameters` should list, from its SQL."""
    code = re.sub(r"--.*", "", TEXTS[stage])
    if stage.startswith("engines/"):
        return {"Parameters": set(re.findall(r"\$([a-z_]\w*)", code))}
    tree = sqlglot.parse_one(TEXTS[stage], read="duckdb")
    tables = {table.name for table in tree.find_all(exp.Table) if isinstance(table.this, exp.Identifier)}
    tables -= {cte.alias for cte in tree.find_all(exp.CTE)}
    parameters = {node.name for node in tree.find_all(exp.Placeholder) if not node.name.isupper()}
    axes = set(re.findall(r"[a-z0-9]__([a-z]+)\b", code))
    assert len(axes) <= 1, f"{stage} repeats columns along several axes"
    for axis in axes:
        parameters = {name.removesuffix(f"__{axis}") for name in parameters} - {f"{axis}_index"}
        parameters.add(f"{axis}_count")
    assert not tables & parameters, f"{stage} has a relation and a parameter of the same name"
    return {"Reads": tables, "Parameters": parameters}


def test_each_header_has_a_purpose_a_grain_and_the_inputs_of_its_sql():
    actual, expected = {}, {}
    for stage in STAGES:
        lines = [
            line[3:] for line in takewhile(lambda line: line.startswith("--"), TEXTS[stage].splitlines())
        ]
        grains = [index for index, line in enumerate(lines) if line.startswith(GRAIN_PREFIXES)]
        assert len(grains) == 1 and grains[0] > 0, f"{stage} needs a purpose, and then its grain"
        declarations = re.search(r"(?ms)^(Reads|Parameters):.*|\Z", "\n".join(lines))[0]
        actual[stage] = " ".join(declarations.split())
        inputs = find_inputs(stage).items()
        expected[stage] = " ".join(
            f"{title}: {', '.join(sorted(names))}." for title, names in inputs if names
        )
    assert actual == expected


def test_comments_are_safe_to_paste_into_statements():
    for stage in STAGES:
        for comment in re.findall(r"(?m)^ *--.*", TEXTS[stage]):
            assert not re.search(r";|\{\{|/\*|\*/|\$\w", comment), stage
        assert not TEXTS[stage].strip().splitlines()[-1].lstrip().startswith("--"), stage


def test_each_call_has_a_literal_stage_name_and_exactly_the_declared_inputs(stage_calls):
    assert list_call_errors(stage_calls) == []


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('run.inline("rank/entropy")', "differ in ['class_counts']"),
        ('self.run.materialize("rank/entropy", class_counts=a, seed=1)', "differ in ['seed']"),
        ('views.add("entropy", "rank/absent")', "names no stage file"),
        ('sql.render_stage(PREFIX + "entropy", class_counts=a)', "needs a literal stage name"),
        ('run.inline("rank/entropy", **inputs)', "explicit keywords"),
    ],
)
def test_an_invalid_call_is_detected(source, message):
    assert message in list_call_errors(find_stage_calls("module.py", source))[0]


def test_every_stage_is_called(stage_calls):
    """Only a call counts: a stage's name in a comment or in another string does not."""
    assert sorted(set(STAGES) - {stage for call in stage_calls for stage in call.stages or ()}) == []


def test_every_limit_is_used():
    code = "\n".join([*TEXTS.values(), *SOURCES.values()])
    assert [name for name in CONSTANTS if len(re.findall(rf"\b{name}\b", code)) < 2] == []


def test_a_stage_runs_when_pasted_into_the_client(tmp_path):
    names = ("duckdb", "shared", "times", "local_formats")
    reads = [f".read '{ROOT}/sql/functions/{name}.sql'" for name in names]
    raw_values = (
        "CREATE TABLE format_patterns AS FROM (VALUES (1, '1,5', 2), (1, '31/12/2020', 1), (1, 'n/a', 4))"
        " AS v (attribute_id, raw_value, row_count);"
    )
    script = "\n".join([*reads, raw_values, TEXTS["encode/kinds/local_formats"], ";"])
    (row,) = run_duckdb_cli(tmp_path / "pasted.duckdb", script)
    assert [int(row[name]) for name in ("filled", "by_comma", "by_dmy", "by_mdy")] == [3, 2, 1, 0]
