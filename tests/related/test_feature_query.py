"""The feature query against a brute-force reference, on random tables that are dense in ties."""

import math
import random
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import product

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from reference.related import aggregate_events, count_days, get_known_time, get_start, select_visible

from awps_sql.engines import connect
from awps_sql.pipeline import EagerRunner, QueryRunner
from awps_sql.related import aggregation
from awps_sql.related.features import Feature, FeatureSet, Link, TimeColumn, Value
from awps_sql.related.query import InputColumns, select_with_features
from awps_sql.sources import Source

# Clocks in New York go forward on its second day.
START = datetime(2024, 3, 9)
WINDOWS = (None, timedelta(hours=3), timedelta(days=1))
DELAY = timedelta(hours=3)
CATEGORY = "it's ${paid}"


def draw_time(generator):
    """On a grid of three hours, or a microsecond beside it."""
    offset = timedelta(microseconds=generator.choice([0, 0, 0, 0, -1, 1]))
    return START + timedelta(hours=3 * generator.randrange(40)) + offset


def make_tables(seed, time_type):
    """The label rows, the events, their lines, and a lookup."""
    generator = random.Random(seed)

    def draw_typed_time():
        value = draw_time(generator)
        return value.date() if time_type == "date" else value

    def draw_optional(value):
        return None if generator.random() < 0.15 else value

    labels = [
        {"id": n, "key": draw_optional(generator.randrange(5)), "as_of": draw_time(generator)}
        for n in range(60)
    ]
    events = [
        {
            "id": f"e{n}",
            "key": draw_optional(generator.randrange(4)),
            "at": draw_optional(draw_typed_time()),
            "returned": draw_optional(draw_typed_time()),
            "amount": generator.choice(
                [None, math.inf, math.nan, *(generator.uniform(-9, 99) for _ in range(9))]
            ),
            "status": generator.choice([None, CATEGORY, "open"]),
        }
        for n in range(90)
    ]
    lines = [{"id": f"e{generator.randrange(99)}", "quantity": draw_optional(n % 7)} for n in range(150)]
    customers = [{"key": key, "size": 1.5 * key, "closed": draw_typed_time()} for key in (0, 1, 4)]
    return labels, events, lines, customers


def define_features(time_type, event_table, line_table, lookup_table):
    """Each feature, with a function of a label row and the tables that computes its expected value."""
    at, returned, closed = (
        TimeColumn(name, time_type, time_type == "zoned", time_type == "date")
        for name in ("at", "returned", "closed")
    )
    details = Link((line_table,), "lines", "id", "id", "text")

    def list_quantities(event, lines):
        return [line["quantity"] for line in lines if line["id"] == event["id"]]

    def average_quantities(event, lines):
        quantities = [quantity for quantity in list_quantities(event, lines) if quantity is not None]
        return sum(quantities) / len(quantities) if quantities else None

    def count_passed_days(event, _):
        has_passed = event["returned"] and get_start(event["returned"]) <= get_known_time(event["at"])
        return count_days(event["at"], event["returned"]) if has_passed else None

    days = Value("days", dates=(at, returned), scale=1e6)
    values = [
        (Value("number", "amount", scale=1e7), (), lambda event, _: event["amount"]),
        (Value("category", "status", CATEGORY), (), lambda event, _: event["status"] == CATEGORY),
        (Value("missing", "status"), (), lambda event, _: event["status"] is None),
        (days, (returned,), lambda event, _: count_days(event["at"], event["returned"])),
        (days, (), count_passed_days),
        (Value("row", details=details, details_aggregate="sum"), (), lambda *a: len(list_quantities(*a))),
        (
            Value("number", "quantity", scale=1e7, details=details, details_aggregate="mean"),
            (),
            average_quantities,
        ),
    ]
    cases = [
        *((f, *value, w, timedelta()) for f, value, w in product(("sum", "mean"), values, WINDOWS)),
        *(("count", None, dates, None, w, timedelta()) for dates, w in product([(), (returned,)], WINDOWS)),
        *((f, None, (), None, None, timedelta()) for f in ("days_since_last", "days_since_first")),
        *(("count", None, (), None, window, DELAY) for window in WINDOWS),
    ]

    def compute_expected(function, dates, get_value, window, delay, label, events, lines, _):
        times = ["at", *(date.name for date in dates)]
        visible = select_visible(
            events, label["key"], label["as_of"], times=times, delay=delay, window=window
        )
        return aggregate_events(function, visible, label["as_of"], lambda event: get_value(event, lines))

    for number, (function, value, dates, get_value, window, delay) in enumerate(cases):
        link = Link((event_table,), "events", "key", "key", "integer", at, delay.seconds)
        feature = Feature(f"f{number}", link, function, value, window and int(window.total_seconds()), dates)
        yield feature, partial(compute_expected, function, dates, get_value, window, delay)

    def find_size(label, _events, _lines, customers):
        return next((row["size"] for row in customers if row["key"] == label["key"]), None)

    def compute_age(label, _events, _lines, customers):
        visible = select_visible(customers, label["key"], label["as_of"], times=["closed"])
        return aggregate_events("days_since_last", visible, label["as_of"])

    lookup = Link((lookup_table,), "customers", "key", "key", "integer")
    yield Feature("size", lookup, "value", Value("cell", "size")), find_size
    yield Feature("age", lookup, "days_since", Value("days", dates=(closed,))), compute_age


def create_table(client, rows, time_type):
    def convert_cell(value):
        if isinstance(value, datetime) and time_type != "local":
            return {"zoned": value.replace(tzinfo=UTC), "text": value.isoformat()}.get(time_type, value)
        return value

    with duckdb.connect() as con:
        converted = [{name: convert_cell(value) for name, value in row.items()} for row in rows]
        con.from_arrow(pa.Table.from_pylist(converted)).create("related")
        return client.copy_table(con, "related")


def compute_features(client, tables, time_type, plan):
    """The features of each label row, and their expected values."""
    labels, *names = (create_table(client, rows, time_type) for rows in tables)
    features, references = zip(*define_features(time_type, *names), strict=True)
    related = FeatureSet(TimeColumn("as_of", "local", time_type == "zoned"), features)
    engine = connect(client.connection if client.dialect == "postgres" else client.db)
    with engine.open_transaction():
        rows = engine.sql.quote_name(labels)
        if plan == "standalone":
            run = QueryRunner(engine.sql)
            query = run.build_query(select_with_features(run, related, rows))
        else:
            run, source = EagerRunner(engine), Source(rows, engine.get_column_types(rows))
            columns = InputColumns.create(engine, related, source, ["id"])
            aggregate = partial(getattr(aggregation, f"aggregate_by_{plan}"), run)
            query = select_with_features(run, related, rows, columns, aggregate)
        actual = pd.DataFrame(engine.fetch_rows(query)).sort_values("id")[related.names].astype(float)
    expected = [[reference(label, *tables[1:]) for reference in references] for label in tables[0]]
    return actual.reset_index(drop=True), pd.DataFrame(expected, columns=related.names).astype(float)


def alter_future(tables, cutoff, seed, time_type):
    """Adds, changes and deletes events from `cutoff` on, and the returns that follow it."""
    labels, events, lines, customers = tables

    def is_future(value):
        return value is not None and get_known_time(value) >= cutoff

    past = [event for event in events if not is_future(event["at"])]
    past = [event | {"returned": None} if is_future(event["returned"]) else event for event in past]
    future = [event for event in make_tables(seed + 100, time_type)[1] if is_future(event["at"])]
    return labels, past + [event | {"amount": 1e12} for event in future], lines, customers


@pytest.fixture(scope="module")
def client(engine_client):
    """In a time zone that no result may depend on."""
    is_spark = engine_client.dialect == "spark"
    setting = "current_timezone()" if is_spark else "current_setting('TimeZone')"
    previous = engine_client.fetch_frame(f"SELECT {setting}").iloc[0, 0]
    engine_client.execute("SET TIME ZONE 'America/New_York'")
    yield engine_client
    engine_client.execute(f"SET TIME ZONE '{previous}'")


@pytest.mark.parametrize(
    ("seed", "time_type", "plan"),
    [
        (0, "local", "join"),
        pytest.param(1, "zoned", "standalone", marks=pytest.mark.slow_on_spark),
        pytest.param(2, "date", "running_sums", marks=pytest.mark.slow_on_spark),
        pytest.param(3, "text", "join", marks=pytest.mark.slow_on_spark),
    ],
)
def test_features_equal_the_reference_and_ignore_the_future(client, seed, time_type, plan):
    tables = make_tables(seed, time_type)
    actual, expected = compute_features(client, tables, time_type, plan)
    assert (expected.nunique() > 1).mean() > 0.7
    pd.testing.assert_frame_equal(actual, expected, rtol=0, atol=2e-5)

    cutoff = START + timedelta(days=2, hours=12)
    is_early = [label["as_of"] <= cutoff for label in tables[0]]
    altered, _ = compute_features(client, alter_future(tables, cutoff, seed, time_type), time_type, plan)
    assert not altered.equals(actual)
    pd.testing.assert_frame_equal(altered[is_early], actual[is_early], check_exact=True)


def test_both_plans_give_identical_values(duckdb_client):
    tables = make_tables(7, "local")
    joined, summed = (
        compute_features(duckdb_client, tables, "local", p)[0] for p in ("join", "running_sums")
    )
    pd.testing.assert_frame_equal(joined, summed, check_exact=True)
