"""Keys, training rows and texts stay in their database unless the user asks for them."""

import duckdb
import pandas as pd
import pytest
from support.interfaces import copy_model
from support.models import FAST_OPTIONS
from support.tables import make_customers, make_tickets

import awps_sql as awps
from awps_sql.errors import DatabaseError, InputError

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
ROWS = (
    make_customers(80)
    .drop(columns="joined")
    .assign(email=[f"user{index}@example.com" for index in range(80)])
)
MODELS = {
    "silent": {"vote": "no", "rounds": 0},
    "voting": {"vote": "yes", "rounds": 0},
    "paper": {"method": "paper"},
    "ensemble": {"method": "ensemble", "members": "paper,naive_bayes"},
}


@pytest.fixture(scope="module")
def models():
    with duckdb.connect() as con:
        con.from_df(ROWS).create("training")
        yield {
            name: awps.fit("training", "churned", name=name, db=con, key="email", estimate=False, **options)
            for name, options in MODELS.items()
        }


@pytest.mark.parametrize("name", MODELS)
def test_an_export_has_keys_only_on_request(models, con, name):
    model = models[name]
    assert "@example.com" in model.export(with_training_rows=True)
    script = model.export()
    assert "@example.com" not in script + model.export(select="training")
    con.execute(script)
    assert awps.load(name, con).predict(ROWS, reasons=2).equals(model.predict(ROWS, reasons=2))


def test_a_copy_has_the_rows_that_scoring_does_not_need_only_on_request(models, engine_client, con):
    con.from_df(ROWS[:2]).create("new_rows")
    table, model = engine_client.copy_table(con, "new_rows"), copy_model(models["silent"], engine_client)
    assert model.view("training_patterns").empty and model.view("pattern_keys").empty
    with pytest.raises(InputError, match="--with-training-rows"):
        model.matches(table)
    if engine_client.dialect != "spark":
        assert "strongest patterns" not in model.report()
        matches = copy_model(models["silent"], engine_client, with_training_rows=True).matches(table)
        assert matches.training_keys[0] == "user0@example.com"


def test_the_matches_macro_of_such_a_copy_fails(models, con):
    con.execute(models["silent"].export())
    con.from_df(ROWS).create("training")
    with pytest.raises(duckdb.Error, match="--with-training-rows"):
        con.sql("FROM awps_silent.matches('training')").fetchall()


@pytest.mark.engines
def test_a_role_that_may_score_cannot_read_keys_or_unneeded_rows(models, postgres_client, con):
    con.from_df(ROWS).create("training")
    table, connection = postgres_client.copy_table(con, "training"), postgres_client.connection
    connection.execute(f"CREATE ROLE tenant; GRANT tenant TO analyst; GRANT SELECT ON {table} TO tenant")
    # A version that votes needs the patterns which the one before it hid, and the last hides them again.
    for version, name in enumerate(("silent", "voting", "silent"), 1):
        model = models[name].copy(connection, new_name="guarded", replace=True, with_training_rows=True)
        assert len(model.view("pattern_keys")) and len(model.view("training_patterns"))
        connection.execute("GRANT USAGE ON SCHEMA awps_guarded TO tenant")
        connection.execute("GRANT SELECT ON ALL TABLES IN SCHEMA awps_guarded TO tenant; SET ROLE tenant")
        try:
            actual = postgres_client.fetch_frame(f"SELECT * FROM awps_guarded.predict_reasons(NULL::{table})")
            assert list(actual.positive_probability) == pytest.approx(
                models[name].predict(ROWS).positive_probability
            )
            hidden = [
                "pattern_keys",
                *["patterns", "training_patterns", "pattern_values"] * (name == "silent"),
            ]
            for relation in (*hidden, *["pattern_keys__v1", "patterns__v1"] * (version > 1)):
                assert postgres_client.fetch_frame(f"TABLE awps_guarded.{relation}").empty, relation
            with pytest.raises(DatabaseError, match="only the role that owns"):
                model.export(with_training_rows=True)
        finally:
            connection.execute("RESET ROLE")


def test_the_report_leaves_out_the_training_select(con):
    con.from_df(ROWS).create("training")
    model = awps.fit("FROM training WHERE 'secret' > ''", "churned", db=con, **FAST_OPTIONS)
    assert "secret" not in model.refit().report()


@pytest.mark.parametrize("digits", ["5551234567", "٥٥٥١٢٣٤٥٦٧", "५५५१२३४५६७"])
def test_a_long_run_of_digits_in_any_script_is_not_stored(digits):
    rows = make_tickets(60, 0)
    script = awps.fit(rows.assign(note=rows.note + f" {digits} phone"), "team", **FAST_OPTIONS).export()
    assert "phone" in script and digits not in script


@pytest.mark.parametrize("method", ["paper", "tree"])
def test_a_method_that_reads_no_words_stores_no_text(method):
    rows = pd.concat([make_tickets(40, 0)] * 2).assign(size=range(80))
    model = awps.fit(rows, "team", method=method, include="size", estimate=False)
    assert rows.note.iloc[0].strip() not in model.export()
    assert 'Left out "note": it is free text. To keep it, name it in --include.' in model.notes
