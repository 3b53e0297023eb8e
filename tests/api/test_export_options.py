"""What `export` refuses, and its reasons on the engines that awps-sql runs on."""

import pytest
from support.frames import assert_frames_equal
from support.models import FAST_OPTIONS

import awps_sql as awps
from awps_sql.compiler import DIALECTS, Sql
from awps_sql.errors import OptionError
from awps_sql.output.portable import PORTABLE_DIALECTS
from awps_sql.output.portable.bins import BLANK_TEXTS, EMPTY_TEXTS

ROWS = "SELECT i % 7 AS visits, {} AS extra, i % 7 > 3 AS y FROM range(70) AS r (i)"


@pytest.fixture(scope="module")
def model():
    with awps.fit(ROWS.format("i % 2"), "y", **FAST_OPTIONS) as fitted:
        yield fitted


@pytest.mark.parametrize(
    ("extra", "options", "message"),
    [
        ("i % 2", {"method": "paper"}, 'the method "paper" to MySQL: fit with a --method among graded'),
        ("'word ' || i % 7", {"text": "extra"}, 'the free text or tags of "extra" to MySQL: .* --exclude'),
        ("[i % 7 / 2, i % 3 / 2]", {}, 'the array "extra" to MySQL: .* --exclude'),
        ("to_hours(i % 7 * 10)", {}, 'the durations of "extra" to MySQL: .* --exclude'),
    ],
)
def test_a_model_that_an_engine_cannot_express(extra, options, message):
    with (
        awps.fit(ROWS.format(extra), "y", **FAST_OPTIONS | options) as model,
        pytest.raises(OptionError, match=message),
    ):
        model.export(select="new", dialect="mysql")


@pytest.mark.parametrize(
    ("limit", "unit"),
    [("max_bytes", "bytes"), ("max_variables", "intermediate columns"), ("max_layers", "joins")],
)
def test_a_statement_over_its_limit(model, monkeypatch, limit, unit):
    monkeypatch.setattr(PORTABLE_DIALECTS["mysql"], limit, 5)
    with pytest.raises(OptionError, match=f"{unit}, and the limit for MySQL is 5: .*--reasons.*fewer --bins"):
        model.export(select="new", dialect="mysql", reasons=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "oracle"}, 'cannot export to "oracle": the dialects are duckdb, .*snowflake'),
        ({"dialect": "sqlite"}, "sqlite needs select"),
        ({"dialect": "sqlite", "select": "new", "with_training_rows": True}, "with_training_rows cannot go"),
        ({"reasons": 2}, "reasons needs select"),
        ({"reasons": -1, "select": "new"}, "reasons must be a whole number"),
    ],
)
def test_options_that_do_not_go_together(model, options, message):
    with pytest.raises(OptionError, match=message):
        model.export(**options)


@pytest.mark.slow_on_spark
@pytest.mark.parametrize("method", ["naive_bayes", "rules"])
def test_a_select_with_reasons(engine_client, con, method):
    con.execute(f"CREATE TABLE training AS {ROWS.format('i % 2')}; CREATE TABLE new AS FROM training LIMIT 7")
    model = awps.fit("training", "y", db=con, method=method, estimate=False)
    query = model.export(
        select=engine_client.copy_table(con, "new"), dialect=engine_client.dialect, reasons=2
    )
    assert_frames_equal(
        engine_client.fetch_frame(query).sort_values("visits"), model.predict("new", reasons=2)
    )


def test_the_command_writes_reasons(cli, tmp_path, model):
    model.copy(tmp_path / "shop.duckdb").close()
    printed = cli(
        "export", "model", "--db", "shop.duckdb", "--select", "new", "--dialect", "trino", "--reasons", "2"
    )
    assert printed.stdout == model.export(select="new", dialect="trino", reasons=2)
    assert printed.stdout.count('AS "reasons"') == 1


@pytest.mark.parametrize(("function", "texts"), [("is_empty", EMPTY_TEXTS), ("is_blank", BLANK_TEXTS)])
def test_an_export_lists_the_texts_that_are_missing(con, function, texts):
    call = DIALECTS["duckdb"]().transpile(f"{function}($text)", {"text": Sql("t")})
    spreadsheet_errors = ["#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#spill!"]
    words = ["nan", "-nan", "nat", "na", "n/a", "<na>", "null", "(null)", "[null]", "none", "nil", "unknown"]
    candidates = [*texts, *spreadsheet_errors, *words, "", "?", ".", "-", "--", "\\n"]
    matched = con.execute(f"SELECT t FROM unnest(?) AS u (t) WHERE {call}", [candidates]).fetchall()
    assert {text for (text,) in matched} == set(texts)
