"""Text, times, local formats, weights and splits give DuckDB's results on PostgreSQL and Spark."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.tables import make_tickets

import awps_sql as awps

pytestmark = [pytest.mark.engines, pytest.mark.filterwarnings("ignore::FutureWarning")]


def make_orders(rows=160):
    table, random = make_tickets(rows, 0, classes=2), np.random.default_rng(0)
    hours = random.integers(0, 60, rows) * 24 + random.integers(0, 12, rows) + 12 * (table.team == "t0")
    return table.assign(
        at=(pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, unit="h")).dt.strftime("%d/%m/%Y %H:%M"),
        price=[f"£{price:,.2f}" for price in random.uniform(5, 3000, rows)],
        wait=[f"{n // 60}:{n % 60:02}" for n in random.integers(0, 900, rows)],
        customer_id=np.arange(rows) // 4,
        month=np.arange(rows) % 10,
        w=random.integers(1, 3, rows),
    )


@pytest.mark.parametrize(
    ("engine", "options"),
    [
        ("postgres", {"weight": "w", "rounds": 1}),
        ("postgres", {"split_by": "month", "method": "naive_bayes"}),
        ("spark", {"weight": "w", "split_by": "month", "method": "naive_bayes"}),
    ],
)
def test_the_same_notes_and_probabilities(request, con, engine, options):
    engine_client = request.getfixturevalue(f"{engine}_client")
    con.from_df(make_orders()).create("orders")
    table, local_model = (
        engine_client.copy_table(con, "orders"),
        awps.fit("orders", "team", db=con, **options),
    )
    with awps.fit(table, "team", db=engine_client.db, name=table, **options) as model:
        assert model.notes == local_model.notes and 'From "at", the model also uses: hour.' in model.notes
        actual, expected = model.predict(table, reasons=2), local_model.predict("orders", reasons=2)
    assert actual.positive_probability.to_numpy(float) == approx(expected.positive_probability, abs=1e-9)
    assert list(actual.reasons.fillna("")) == list(expected.reasons.fillna(""))


def test_postgresqls_money_is_a_number(postgres_client):
    rows = "SELECT (37.5 * n - 2000)::money AS price, n > 60 AS dear FROM generate_series(1, 100) AS n"
    with awps.fit(rows, "dear", db=postgres_client.db, name="money", method="naive_bayes") as model:
        assert 'Read as numbers: "price".' in model.notes
        new = "SELECT price::money FROM (VALUES (-1234.5), (249), (300.25)) AS v (price)"
        assert list(model.predict(new).predicted_dear) == [False, False, True]


@pytest.mark.parametrize("engine", ["postgres", "spark"])
def test_an_exported_select_reads_them_too(request, con, engine):
    engine_client = request.getfixturevalue(f"{engine}_client")
    con.from_df(make_orders().reset_index(names="id")).create("orders")
    table, model = (
        engine_client.copy_table(con, "orders"),
        awps.fit("orders", "team", db=con, key="id", rounds=0),
    )
    actual = engine_client.fetch_frame(model.export(select=table, dialect=engine)).sort_values("id")
    expected = model.predict("orders").positive_probability
    assert actual.positive_probability.to_numpy(float) == approx(expected, abs=1e-9)
