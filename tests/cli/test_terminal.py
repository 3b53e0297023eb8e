"""Terminal output: table layout, help order, and progress."""

import io
import re
import sys
import time
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from awps_sql.cli.printing import print_table
from awps_sql.cli.tables import Column, render_table
from awps_sql.pipeline import progress

WORDS = st.text("abc_ 語é", max_size=130)


@pytest.fixture
def print_and_capture(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")

    def render(rows, **layout):
        print_table(rows, **layout)
        lines = capsys.readouterr().out.splitlines()
        assert max(map(cell_len, lines)) <= 100
        return lines

    return render


@settings(max_examples=150)
@given(st.lists(st.tuples(WORDS, WORDS, WORDS, st.booleans()), min_size=1, max_size=12), st.integers(60, 120))
def test_any_table_fits_and_loses_no_character(texts, width):
    def build_columns():
        return [
            Column(f"c{n}{name}", [f"{n}.5", "7"] if is_number else [one + "x", other + "y"], is_number)
            for n, (name, one, other, is_number) in enumerate(texts)
        ]

    lines = list(render_table(build_columns(), width))
    assert max(map(cell_len, lines)) <= width
    all_text = "".join(column.name + "".join(column.cells) for column in build_columns())
    assert all("".join(lines).count(letter) >= all_text.count(letter) for letter in set(all_text) - {" "})


def test_a_table_that_fits_is_left_alone(print_and_capture):
    rows = [
        {"metric": "rows", "value": 3000.0, "price": 5.5},
        {"metric": "a\nb", "value": 1 / 3, "price": 1020.25},
    ]
    assert print_and_capture(rows) == [
        "metric   value     price",
        "────────────────────────",
        "rows     3,000      5.50",
        "a\\nb    0.3333  1,020.25",
    ]


def test_input_columns_are_hidden_before_the_key_and_predictions(print_and_capture):
    reasons = "; ".join(f"attribute_{n}=its value" for n in range(6))
    row = {f"input_{n}": "long text " * 50 for n in range(20)} | {"ID": 4711, "last": 1}
    lines = print_and_capture([row | {"predicted": "yes", "reasons": reasons}], keep_last=2, key=["id"])
    assert lines[2].split()[:2] == ["4711", "yes"]
    assert " ".join(" ".join(lines[2:-1]).split()[2:]) == reasons
    assert lines[-1].startswith("21 input")


def test_a_wide_table_goes_on_below_and_says_once_what_is_constant(print_and_capture):
    rows = [
        {"method": name, "split": "random rows", **{f"measure{n}": n + at / 7 for n in range(14)}}
        for at, name in enumerate(["graded", "paper"], 1)
    ]
    lines = print_and_capture(rows)
    cells = [cell for line in lines if line.startswith("paper") for cell in line.split()[1:]]
    assert cells == [f"{n + 2 / 7:.4f}" for n in range(14)]
    assert [line for line in lines if "random" in line] == ["split: random rows"]


def test_help_lists_common_options_first(cli):
    sections = cli("fit", "--help").stdout.split("\n\n")
    common_options = next(section for section in sections if section.startswith("Options"))
    assert {"--target", "--key", "--exclude"} <= set(flags := re.findall(r"(?m)^  (--\S+)", common_options))
    assert len(flags) < 10
    assert sections.index(common_options) < next(
        n for n, text in enumerate(sections) if "--max-depth" in text
    )
    commands = cli("--help").stdout
    assert "Commands:" not in commands, "every command has a heading"
    assert commands.index("  fit ") < commands.index("  predict ") < commands.index("  refit ")


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def wait_for_text(self, text):
        for _ in range(3000):
            if text in self.getvalue():
                return True
            time.sleep(0.01)
        return False


def test_progress_counts_steps_and_loops_on_a_terminal(monkeypatch):
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    engine = SimpleNamespace(stage="rank/class_counts", get_progress=lambda: 0.47)
    with progress.show_progress(engine, "Fitting", ("reading", "learning", "saving")):
        progress.report_step("learning")
        for number in progress.track_loop(range(20), "round", at_most=True):
            if number == 2:
                assert terminal.wait_for_text(
                    "step 2 of 3 (learning), round 3 of at most 20, class counts 47%"
                )
                break
        progress.report_step("saving")
        assert terminal.wait_for_text("step 3 of 3 (saving), class counts")


def test_progress_is_silent_in_a_log(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_DELAY_SECONDS", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    with progress.show_progress(SimpleNamespace(stage="", get_progress=lambda: None), "Fitting"):
        assert list(progress.track_loop("ab", "letter")) == ["a", "b"]
        time.sleep(0.3)
    assert capsys.readouterr().err == ""
