"""Scoring, appending and refitting in production use."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.interfaces import copy_model
from support.models import FAST_OPTIONS, LINEAR_OPTIONS

import awps_sql as awps
from awps_sql.errors import NotBetterError, OptionError
from awps_sql.scoring import source_rows


@pytest.mark.engines
@pytest.mark.parametrize("options", [LINEAR_OPTIONS, FAST_OPTIONS], ids=["streams", "joins"])
def test_a_postgres_function_scores_the_row_that_it_is_given(postgres_client, con, options):
    con.execute(
        "CREATE TABLE training AS SELECT i AS id, i % 7 AS visits, i % 7 > 3 AS y FROM range(70) AS t (i)"
    )
    model, table = (
        awps.fit("training", "y", db=con, key="id", **options),
        postgres_client.copy_table(con, "training"),
    )
    schema = f"awps_{copy_model(model, postgres_client).name}"
    expected = list(model.predict(pd.DataFrame({"visits": [6, None]})).positive_probability)
    postgres_client.execute(f"""
        ALTER TABLE {table} ADD risk FLOAT8;
        CREATE FUNCTION set_{table}_risk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            SELECT positive_probability INTO STRICT NEW.risk FROM {schema}.predict(NEW);
            RETURN NEW;
        END $$;
        CREATE TRIGGER set_risk BEFORE INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION set_{table}_risk();
        INSERT INTO {table} (id, visits) VALUES (100, 6), (NULL, NULL)
    """)
    assert list(
        postgres_client.fetch_frame(f"SELECT risk FROM {table} WHERE risk > 0 ORDER BY id").risk
    ) == approx(expected)
    lateral = f"SELECT p.* FROM {table} AS c, {schema}.predict_reasons(c, 1) AS p WHERE c.id = 100"
    assert list(postgres_client.fetch_frame(lateral).positive_probability) == approx(expected[:1])
    assert len(postgres_client.fetch_frame(f"SELECT * FROM {schema}.predict(NULL::{table})")) == 72


def test_a_key_that_repeats_by_period_is_appended_with_its_period(con):
    con.execute("""CREATE TABLE panel AS SELECT id, month, (id + month) % 7 AS visits, visits > 3 AS y
        FROM range(20) AS c (id), range(6) AS m (month)""")
    model = awps.fit("FROM panel WHERE month < 4", "y", db=con, key="id", split_by="month", **FAST_OPTIONS)
    counts = [
        model.predict(f"FROM panel WHERE month = {month}", into="scored", append=True) for month in (4, 5, 5)
    ]
    assert counts == [20, 20, 0]
    model = awps.fit("FROM panel WHERE month < 4", "y", db=con, key="id", group="month", **FAST_OPTIONS)
    with pytest.raises(OptionError, match='the key "id" repeated in training'):
        model.predict("FROM panel WHERE month = 4", into="other", append=True)


@pytest.mark.parametrize("options", [LINEAR_OPTIONS, FAST_OPTIONS], ids=["streams", "joins"])
def test_min_confidence_never_hides_a_row_that_the_threshold_flags(con, options):
    labels = [1] * 35 + [0] * 65 + [1] * 15 + [0] * 85 + [0] * 100
    con.from_df(pd.DataFrame({"channel": np.repeat(list("abc"), 100), "y": labels})).create("training")
    model = awps.fit("training", "y", db=con, **options)
    model.save_threshold(0.25)
    macro = con.sql("FROM awps_model.predict('training', min_confidence := 0.9)").df()
    for scored in (model.predict("training", min_confidence=0.9), macro):
        assert list(scored.predicted_y.fillna(-1)) == [1] * 100 + [-1] * 100 + [0] * 100
    assert model.evaluate("training", min_confidence=0.9).set_index("metric").value["coverage"] == approx(
        2 / 3
    )


def test_missing_values_late_in_the_input_get_a_warning(engine_client, con, monkeypatch):
    monkeypatch.setattr(source_rows, "_WARNING_SAMPLE_ROWS", 500)
    con.execute(
        "CREATE TABLE feed AS SELECT CASE WHEN i < 500 THEN i % 7 END AS visits FROM range(5000) AS t (i)"
    )
    model = awps.fit("SELECT visits, visits > 3 AS y FROM feed LIMIT 70", "y", db=con, **LINEAR_OPTIONS)
    with pytest.warns(awps.AwpsWarning, match='[89].% of the values in "visits" are missing'):
        copy_model(model, engine_client).predict(engine_client.copy_table(con, "feed"))


def test_a_refit_with_a_new_target_leak_is_rejected_unless_forced():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"visits": random.integers(0, 9, 200), "is_closed": random.random(200) < 0.5})
    rows["y"] = rows.visits + random.normal(0, 2, 200) < 4
    model, leaking = awps.fit(rows, "y", method="naive_bayes"), rows.assign(is_closed=rows.y)
    with pytest.raises(NotBetterError, match=r'stays at version 1.*"is_closed" leaks the target'):
        model.refit(leaking)
    assert model.refit(leaking, force=True).info["version"] == 2
    assert model.refit(leaking).info["version"] == 3


@pytest.mark.engines
def test_a_database_that_is_not_utf8_says_what_needs_it(postgres_client):
    postgres_client.execute("CREATE DATABASE legacy ENCODING 'WIN1252' LOCALE 'C' TEMPLATE template0")
    url = postgres_client.db.replace("/shop", "/legacy")
    query = """SELECT 'café ' || i % 2 AS note, DATE '2024-01-01' + i AS day, i % 2 AS y
        FROM generate_series(1, 40) AS i"""
    with awps.fit(query, "y", db=url, **FAST_OPTIONS) as model:
        assert list(model.predict(query).predicted_y) == [1, 0] * 20
    with pytest.raises(awps.DatabaseError, match="is WIN1252, and UTF8 is required for free text"):
        awps.fit(query, "y", db=url, text="note", **FAST_OPTIONS)


@pytest.mark.engines
def test_replace_drops_a_not_null_column_that_the_new_rows_lack(postgres_client):
    query = "SELECT i % 2 AS x, i % 2 AS y FROM generate_series(1, 10) AS i"
    postgres_client.execute("CREATE TABLE not_null_scores (x INTEGER NOT NULL, old INTEGER NOT NULL)")
    with awps.fit(query, "y", name="not_null", db=postgres_client.db, **FAST_OPTIONS) as model:
        assert model.predict(query, into="not_null_scores", replace=True) == 10
    assert "old" not in postgres_client.fetch_frame("TABLE not_null_scores")
