"""What would leak the future, or join the wrong rows, is refused, masked or named."""

import pandas as pd
import pytest
from support.related import RELATED, fit_shop

import awps_sql as awps
from awps_sql.engines import connect
from awps_sql.related import aggregation
from awps_sql.related.features import Feature, Link, Value
from awps_sql.related.tables import RelatedConfig
from awps_sql.sources import FileOptions, open_source
from awps_sql.training.related import add_features
from awps_sql.training.related.names import FeatureNamer
from awps_sql.training.roles import ColumnRoles

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
ORDERS = awps.Events("orders", "customer_id", "ordered_at")


def select_features(con, source="labels", related=RELATED, **roles):
    """The first step of a fit: the feature set, the notes, and the training rows."""
    with (engine := connect(con)).open_transaction():
        opened, config = (
            open_source(engine, source, [], FileOptions()),
            RelatedConfig.create("as_of", related),
        )
        result = add_features(engine, opened, ColumnRoles("churned", **roles), config)
        rows = engine.fetch_frame(engine.sql.select_all(result.source.relation))
        return result.related, " ".join(result.notes), rows


def label_by_mean_amount(con):
    con.execute("""
        UPDATE labels SET churned = coalesce((SELECT avg(o.amount) FROM orders AS o
        WHERE o.customer_id = labels.customer_id AND o.ordered_at < labels.as_of) > 50, FALSE)""")


def list_read_columns(related):
    return {name for names in related.list_columns_by_link().values() for name in names}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("INSERT INTO customers FROM customers WHERE id = 7", 'one row per "id", but 1 key.* such as "7"'),
        (
            "ALTER TABLE orders ALTER customer_id TYPE VARCHAR",
            'is BIGINT, and "customer_id" of the table "orders" is VAR',
        ),
        (
            "UPDATE orders SET customer_id = -1 - customer_id",
            'no value of the key "customer_id" of the input',
        ),
        ("UPDATE lines SET order_id = -1", 'no value of the key "order_id" of the table "orders"'),
        ("ALTER TABLE labels ALTER customer_id TYPE DOUBLE USING customer_id / 2", "must be a whole number"),
        (
            "ALTER TABLE orders ALTER ordered_at TYPE TIMESTAMPTZ",
            '"ordered_at" of the table "orders" has a time zone',
        ),
        ("ALTER TABLE labels ALTER as_of TYPE TIMESTAMPTZ", 'the as-of column "as_of" has a time zone'),
        ("ALTER TABLE orders ALTER ordered_at TYPE DOUBLE USING 1", "must hold ISO dates or timestamps"),
        ("UPDATE labels SET as_of = NULL WHERE customer_id = 7", "in every row"),
        (
            "ALTER TABLE orders RENAME ordered_at TO ordered",
            'the table "orders" has no time column "ordered_at"',
        ),
        ("DROP TABLE lines", '"lines" is not a table or view'),
    ],
)
def test_unsafe_tables_are_refused_by_name(shop, change, message):
    shop.execute(change)
    with pytest.raises(awps.InputError, match=message):
        fit_shop(shop, "labels")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"as_of": None}, "need --as-of"),
        ({"split_by": "region"}, "leave out split_by"),
        ({"events": "orders:customer_id"}, "takes TABLE:KEY:TIME"),
        ({"details": "lines:order_id:invoices"}, 'event table "invoices"'),
        ({"related": [ORDERS, ORDERS]}, "given twice"),
        ({"related": [awps.Details("lines", "order_id")]}, "awps.Details go in"),
    ],
)
def test_invalid_options_are_refused(shop, options, message):
    with pytest.raises(awps.OptionError, match=message):
        fit_shop(shop, **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("INSERT INTO customers FROM customers WHERE id = 7", 'has several for "7"'),
        ("ALTER TABLE orders ALTER ordered_at TYPE DATE", '"ordered_at" is no longer a TIMESTAMP'),
        ("ALTER TABLE latest ALTER as_of TYPE TIMESTAMPTZ", "with no time zone in every row"),
        ("UPDATE latest SET as_of = NULL WHERE customer_id = 7", "in every row"),
    ],
)
def test_python_and_macros_refuse_tables_that_changed_after_the_fit(shop_model, change, message):
    con = shop_model.connection
    for score in (shop_model.predict, lambda name: con.execute(f"FROM awps_churn.predict('{name}')").df()):
        con.execute(f"BEGIN; {change}")
        try:
            with pytest.raises(Exception, match=message):
                score("latest")
        finally:
            con.execute("ROLLBACK")


def test_scoring_warns_of_a_stale_table_and_of_unknown_keys(shop_model, recwarn):
    shop_model.features("latest")
    assert not recwarn
    with pytest.warns(awps.AwpsWarning, match='"orders" may have stopped receiving rows: .* 35 days'):
        shop_model.predict("SELECT * REPLACE (DATE '2024-12-01' AS as_of) FROM latest")
    with pytest.warns(awps.AwpsWarning, match='No value of "customer_id" is in the related table "orders"'):
        shop_model.predict("SELECT * REPLACE (-1 AS customer_id) FROM latest")


def test_columns_that_are_filled_in_later_are_named_and_masked(shop):
    shop.execute("""
        CREATE TABLE leavers AS SELECT customer_id, DATE '2024-12-01' AS left_on
        FROM labels WHERE churned AND as_of = DATE '2024-06-01';
        CREATE OR REPLACE TABLE orders AS SELECT orders.*, left_on AS refunded_at,
            if(refunded_at IS NULL, 0, amount + 1) AS refund,
            if(refunded_at IS NULL, ['sent', 'paid'][1 + order_id % 2], 'refunded') AS status
        FROM orders LEFT JOIN leavers USING (customer_id);
        CREATE OR REPLACE TABLE customers AS SELECT customers.*, left_on, left_on IS NULL AS is_active
        FROM customers LEFT JOIN leavers ON id = customer_id;
        ALTER TABLE customers ADD churned BOOLEAN DEFAULT TRUE;
        ALTER TABLE lines ADD returned_on DATE DEFAULT DATE '2024-12-01';
    """)
    related, notes, _ = select_features(shop)
    assert '"refunded_at" of "orders" is after its row\'s time' in notes
    assert 'Left out "refund", "status" of "orders"' in notes
    assert 'Left out "is_active" of "customers"' in notes
    assert 'Left out "lines": its "returned_on"' in notes
    assert 'Left out "churned" of "customers"' in notes
    assert 'any column of "customers" may be, leaks the future and cannot be checked' in notes
    assert not list_read_columns(related) & {
        "refunded_at",
        "refund",
        "status",
        "is_active",
        "quantity",
        "churned",
    }
    assert '"left_on" of "customers" is after "as_of"' in notes
    assert "customers: days since left_on" not in related.names


def test_timestamps_at_midnight_count_from_the_end_of_their_day(shop):
    shop.execute("""
        UPDATE orders SET ordered_at = date_trunc('day', ordered_at);
        ALTER TABLE labels ALTER as_of TYPE TIMESTAMP USING as_of + INTERVAL 14 HOUR;
        INSERT INTO orders SELECT -1, customer_id, as_of - INTERVAL 14 HOUR, 1e6 FROM labels WHERE churned;
    """)
    related, _, rows = select_features(shop, "FROM labels WHERE as_of < DATE '2024-05-02'", [ORDERS])
    assert related.links[0].time.is_daily
    assert rows.filter(like="amount").max(axis=None) < 1e6


@pytest.mark.parametrize("is_snapshot", [False, True])
def test_selection_reads_no_held_out_label_and_no_later_event(shop, is_snapshot):
    source = "latest" if is_snapshot else "labels"
    expected, _, rows = select_features(shop, source)
    order = rows["awps_holdout_order" if is_snapshot else "as_of"]
    rows.loc[order >= order.quantile(0.8), "churned"] = rows["customer_id"] % 2 == 0
    shop.execute("INSERT INTO orders SELECT -1, customer_id, DATE '2024-09-01', -1e9 FROM latest")
    shop.register("changed", rows[["customer_id", "as_of", "region", "churned"]])
    changed = "SELECT * REPLACE (CAST(as_of AS DATE) AS as_of) FROM changed"
    assert select_features(shop, changed)[0] == expected


def test_selection_finds_the_informative_feature_first(shop):
    label_by_mean_amount(shop)
    assert select_features(shop, related=[ORDERS])[0].names[0] == "orders: mean amount"
    names = select_features(shop, related=[ORDERS], exclude=["orders: mean amount"])[0].names
    assert "orders: mean amount" not in names


def test_features_that_follow_the_calendar_are_dropped(shop):
    shop.execute("""
        UPDATE customers SET joined_on = DATE '2023-01-01' + CAST(id % 9 AS INTEGER);
        ALTER TABLE customers ADD born_on DATE;
        UPDATE customers SET born_on = DATE '1960-01-01' + CAST(99 * id AS INTEGER);
    """)
    names = select_features(shop)[0].names
    assert "customers: days since born_on" in names
    assert "customers: days since joined_on" not in names


def test_a_single_as_of_time_holds_out_random_keys(shop):
    model = fit_shop(shop, "latest")
    assert model.info["split"] == "the rows of random keys"
    assert not {"as_of", "customer_id", "awps_holdout_order"} & set(model.attributes["attribute"])


def test_running_sums_are_used_for_many_cutoffs_unless_an_outlier_would_spoil_them(shop, monkeypatch):
    calls, aggregate = [], aggregation.aggregate_by_running_sums
    monkeypatch.setattr(aggregation, "aggregate_by_running_sums", lambda *a: calls.append(1) or aggregate(*a))
    label_by_mean_amount(shop)
    model = fit_shop(shop, related=[ORDERS])
    assert not calls
    rows = pd.DataFrame({"customer_id": 0, "as_of": pd.date_range("2024-05-01", periods=100)})
    expected = model.features(rows).filter(like="last ")
    assert len(calls) == 1 and "amount" in " ".join(expected)
    shop.execute("INSERT INTO orders VALUES (-1, 0, TIMESTAMP '2023-01-01 10:00:00', 1e30)")
    pd.testing.assert_frame_equal(model.features(rows).filter(like="last "), expected)
    assert len(calls) == 1


def test_names_are_distinct_and_fit_postgres():
    link, namer = Link(("t",), "täble_" * 9, "k", "k", "text"), FeatureNamer([])
    values = [Value("category", "column" * 9, text) for text in ("A", "a", "${a}\n", "word " * 99)]
    names = [namer.name_feature(Feature("", link, "mean", value, 86_400)).name for value in values]
    assert len({name.lower() for name in names}) == 4
    assert all(len(name.encode()) <= 63 and ", last day" in name and "${" not in name for name in names)
