"""Every way of using a model with related tables needs only the keys and the as-of column."""

import json

import duckdb
import pandas as pd
import pytest
from support.related import RELATED, TRAINING_ROWS, create_shop, fit_shop

import awps_sql as awps

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
OUTPUTS = ["predicted_churned", "predicted_confidence", "positive_probability"]


def assert_same_predictions(actual, expected):
    assert list(actual.columns) == list(expected.columns)
    assert actual["customer_id"].tolist() == expected["customer_id"].tolist()
    assert actual["positive_probability"].tolist() == pytest.approx(expected["positive_probability"].tolist())


def test_predictions_are_those_of_a_flat_model_on_the_features(shop_model):
    con = shop_model.connection
    flat = awps.fit(
        shop_model.features(TRAINING_ROWS), "churned", method="naive_bayes", exclude=["customer_id", "as_of"]
    )
    actual, expected = shop_model.predict("latest"), flat.predict(shop_model.features("latest"))
    assert list(actual.columns) == [*con.table("latest").columns, *OUTPUTS]
    assert_same_predictions(actual, expected[actual.columns])
    assert shop_model.info["split"] == 'the latest rows by "as_of"'
    assert 0.62 < shop_model.info["estimated_auc"] < 0.8


def test_a_features_name_says_what_it_holds(shop_model):
    features = shop_model.features("latest").set_index("customer_id").sort_index()
    definitions = {
        "customers: plan": "any_value(c.plan)",
        "customers: days since joined_on": "any_value(l.as_of - c.joined_on - 1)",
        "orders: count": "count(o.order_id)",
        "orders: count, last 90 days": "count(o.order_id) FILTER (o.ordered_at >= l.as_of - 90)",
        "orders: total amount": "coalesce(sum(o.amount), 0)",
        "orders: count, last 30 days": "count(o.order_id) FILTER (o.ordered_at >= l.as_of - 30)",
        "orders: mean amount": "avg(o.amount)",
    }
    names = [name for name in definitions if name in features]
    expected = shop_model.connection.sql(f"""
        SELECT {", ".join(f'{definitions[name]} AS "{name}"' for name in names)}
        FROM latest AS l JOIN customers AS c ON l.customer_id = c.id
        LEFT JOIN orders AS o ON l.customer_id = o.customer_id AND o.ordered_at < l.as_of
        GROUP BY l.customer_id ORDER BY l.customer_id""").df()
    assert len(names) > 2
    pd.testing.assert_frame_equal(features[names].reset_index(drop=True), expected, check_dtype=False)


def test_macros_printed_sql_exports_and_copies_agree(shop_model, con):
    expected, own = shop_model.predict("latest"), shop_model.connection
    assert_same_predictions(own.sql("FROM awps_churn.predict('latest')").df(), expected)
    assert_same_predictions(own.sql(shop_model.sql("predict", "latest")).df(), expected)
    assert len(own.sql(shop_model.sql("predict")).df()) == 1
    copied = shop_model.copy(con, new_name="copied")
    create_shop(con)
    assert_same_predictions(copied.predict("latest"), expected)
    assert_same_predictions(con.sql(shop_model.export(select="latest")).df(), expected)
    con.execute(shop_model.export())
    assert_same_predictions(con.sql("FROM awps_churn.predict('latest')").df(), expected)


def test_an_export_to_another_engine_is_refused(shop_model):
    with pytest.raises(awps.OptionError, match="cannot export features of related tables to SQLite"):
        shop_model.export(select="latest", dialect="sqlite")


def test_the_printed_feature_query_needs_no_model(shop_model, con):
    create_shop(con)
    actual = con.sql(shop_model.sql("features", "latest")).order("customer_id").df()
    expected = shop_model.features("FROM latest ORDER BY customer_id")
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False)


@pytest.mark.parametrize("action", ["evaluate", "explain", "contributions", "drift"])
def test_actions_agree_with_their_macros(shop_model, action):
    actual = getattr(shop_model, action)("latest")
    expected = shop_model.connection.sql(f"FROM awps_churn.{action}('latest')").df()
    assert len(actual) > 3
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False)


def test_reasons_and_the_report_name_features(shop_model):
    assert shop_model.predict("latest", reasons=2, top=5)["reasons"].str.contains("orders: ").all()
    assert "orders: " in shop_model.report("latest")


def test_frames_files_and_stale_feature_columns_score_alike(shop_model, tmp_path):
    expected = shop_model.predict("latest")["positive_probability"].tolist()
    rows = shop_model.connection.table("latest").df().rename(columns=str.upper)
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    stale = rows.assign(**dict.fromkeys(shop_model.features()["feature"], 0))
    for source in (rows.astype({"CUSTOMER_ID": float}), path, stale):
        assert shop_model.predict(source)["positive_probability"].tolist() == expected
    actual = shop_model.connection.sql("FROM awps_churn.predict('stale')").df()
    assert actual["positive_probability"].tolist() == pytest.approx(expected)
    assert shop_model.predict("FROM latest LIMIT 0").empty


def test_refit_selects_again_and_compares_on_a_holdout(shop):
    model = fit_shop(shop, key="customer_id", exclude=["orders.amount"])
    model.refit(TRAINING_ROWS.replace("09-01", "08-01"), if_better="latest", force=True)
    assert model.info["version"] == 2
    assert not model.features()["feature"].str.contains("amount").any()
    assert "roc_auc" in model.evaluate("latest", against="model@1")["metric"].tolist()
    with pytest.raises(awps.InputError, match="among the training rows"):
        model.refit("labels", if_better="latest")
    assert model.predict("latest", into="scored", append=True) == 120
    assert model.predict("labels", into="scored", append=True).skipped == 120
    with pytest.raises(awps.OptionError, match='the related table "lines"'):
        model.predict("latest", into="lines", replace=True)


def test_compare_splits_by_the_as_of_column(shop):
    table = awps.compare("labels", "churned", db=shop, methods="naive_bayes", as_of="as_of", related=RELATED)
    assert table["split"].tolist() == ['the latest rows by "as_of"']


def test_a_model_without_related_tables_stores_and_offers_none(shop):
    model = awps.fit("labels", "churned", db=shop, method="naive_bayes")
    assert "related" not in model.info["recipe"] | json.loads(model.stored_info["state"])
    with pytest.raises(awps.ModelError, match="no features from related tables"):
        model.features()


def test_the_command_line(cli, tmp_path):
    with duckdb.connect(tmp_path / "awps.duckdb") as con:
        create_shop(con, customer_count=120)
        con.table("customers").write_parquet(str(tmp_path / "people.parquet"))
        con.table("labels").write_csv(str(tmp_path / "labels.csv"))
    tables = "--events orders:customer_id:ordered_at --details lines:order_id:orders"
    options = f"--target churned --as-of as_of {tables} --lookup people.parquet:customer_id=id"
    assert (
        "Selected " in cli("fit", "churn", "labels.csv", *options.split(), "--method", "naive_bayes").stdout
    )
    names = [row["feature"] for row in json.loads(cli("features", "churn", "--json").stdout)]
    assert "people: plan" in names
    assert "120 row(s)" in cli("features", "churn", "latest", "--into", "flat").stdout
    assert names[-1] in cli("sql", "churn", "features").stdout
    assert len(cli("features", "churn", "latest").stdout.splitlines()) == 121


@pytest.mark.engines
@pytest.mark.slow_on_spark
@pytest.mark.parametrize("dialect", ["postgres", "spark"])
def test_a_server_selects_the_same_features_and_scores_alike(shop_model, dialect, request):
    client, expected = request.getfixturevalue(f"{dialect}_client"), shop_model.predict("latest")
    with pytest.raises(awps.InputError, match='"customers" is not a table or view'):
        shop_model.copy(client.db)
    names = ("customers", "orders", "lines", "labels", "latest")
    for name in names:
        client.execute(f"ALTER TABLE {client.copy_table(shop_model.connection, name)} RENAME TO {name}")
    with fit_shop(client.db, name="related") as model:
        assert model.fitted.related == shop_model.fitted.related
        assert_same_predictions(model.predict("latest"), expected)
        assert_same_predictions(
            client.fetch_frame(shop_model.export(select="latest", dialect=dialect)), expected
        )
        assert len(client.fetch_frame(model.sql("features"))) == 1
    if dialect == "postgres":
        columns = "(input_row).*, " + ", ".join(OUTPUTS)
        query = f"SELECT {columns} FROM awps_related.predict(NULL::latest)"
        assert_same_predictions(client.fetch_frame(query), expected)
        query = f"SELECT {columns} FROM latest AS l, awps_related.predict(l) WHERE l.customer_id = 7"
        assert_same_predictions(client.fetch_frame(query), expected[expected["customer_id"] == 7])
    awps.drop("related", client.db)
    for name in names:
        client.execute(f"DROP TABLE {name}")


def test_awkward_names_text_keys_weights_and_three_classes(shop):
    shop.execute("""
        CREATE SCHEMA "my ""shop";
        CREATE TABLE "my ""shop"."order's" AS SELECT
            'c' || customer_id AS "source", strftime(ordered_at, '%Y-%m-%dT%H:%M:%S') AS "at; --",
            ['${a}', 'b''\\1', '"'][1 + customer_id % 3] AS "kind ⟦0⟧"
        FROM orders;
        CREATE TABLE weighted AS SELECT 'c' || customer_id AS "a.b", as_of, region, 1 + region AS weight
        FROM labels;
    """)
    events = awps.Events('"my ""shop"."order\'s"', "a.b=source", "at; --", delay="2 days")
    options = {
        "as_of": "as_of",
        "related": [events],
        "weight": "weight",
        "method": "rules",
        "max_conditions": 1,
    }
    model = awps.fit("weighted", "region", db=shop, **options)
    actual = model.predict("weighted")
    assert (actual["predicted_region"] == actual["region"]).mean() > 0.8
    for query in ("FROM awps_model.predict('weighted')", model.export(select="weighted")):
        assert shop.sql(query).df()["predicted_region"].tolist() == actual["predicted_region"].tolist()
