"""Every engine parses a whole timestamp or rejects it, and requires the time style of training."""

import random
from datetime import UTC, datetime, timedelta

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.interfaces import (
    assert_probabilities,
    assert_rejected,
    compute_probabilities,
    copy_model,
)
from support.models import FAST_OPTIONS

import awps_sql as awps
from awps_sql.compiler import Sql
from awps_sql.encoding.encoder import Encoder
from awps_sql.engines import connect
from awps_sql.errors import InputError
from awps_sql.pipeline import EagerRunner

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
EPOCH = datetime(1970, 1, 1)
OFFSETS = {
    "": 0,
    "Z": 0,
    " UTC": 0,
    "+00": 0,
    " +0000 UTC": 0,
    " -0600": -360,
    "-06:00": -360,
    " +05:30": 330,
}
INVALID_SUFFIXES = [" garbage", " EST", " America/Denver", "+25:00", " +1", "x", " PM PM", ":", " 2024"]
INVALID_DATES = ["2023-02-29", "1900-02-29", "2024-04-31", "0000-01-01", "2024-01-02x", "2024-01-02 13:30 AM"]


def generate_timestamps(count):
    """Texts, each with the days since 1970 that it was written from, or None if it is invalid."""
    generator = random.Random(0)
    for _ in range(count):
        timestamp = EPOCH + timedelta(
            days=generator.randint(-40_000, 40_000), minutes=generator.randrange(1440)
        )
        seconds, microseconds, suffix = generator.choice(
            [(0, 0, ""), (7, 0, ":07"), (59, 250_000, ":59.25"), (59, 999_999, ":59.9999999")]
        )
        clock = generator.choice([f"%H:%M{suffix}", f"%I:%M{suffix} %p", f"%-I:%M{suffix}%p"])
        text = timestamp.strftime(generator.choice(["%Y-%m-%d ", "%Y-%m-%dT", "%Y-%-m-%-d "]) + clock)
        if generator.random() < 0.25:
            yield text + generator.choice(INVALID_SUFFIXES), None
        else:
            offset = generator.choice(list(OFFSETS))
            timestamp += timedelta(seconds=seconds, microseconds=microseconds, minutes=-OFFSETS[offset])
            yield text + offset, (timestamp - EPOCH) / timedelta(days=1)
    yield from ((text, None) for text in INVALID_DATES)


def evaluate_cells(db, texts, build_expression):
    engine = connect(db)
    with engine.open_transaction():
        sql = engine.sql
        value = build_expression(sql, sql.quote_name("a1"))
        rows = sql.select_values(["row_id", "a1"], enumerate(texts))
        query = t"SELECT {value} AS value FROM ({rows}) AS r ORDER BY row_id"
        values = [row["value"] for row in engine.fetch_rows(query)]
    engine.close()
    return values


def test_generated_timestamps_are_parsed_whole_or_not_at_all(engine_client):
    texts, expected = zip(*generate_timestamps(400), strict=True)
    actual = evaluate_cells(engine_client.db, texts, lambda sql, cell: sql.translate(t"as_day({cell})"))
    for text, actual_day, expected_day in zip(texts, actual, expected, strict=True):
        assert actual_day == (expected_day and approx(expected_day, abs=1e-10, rel=0)), text


def generate_cells(count):
    generator = random.Random(1)
    pieces = [
        *"0123456789" * 3,
        *"-+.,:eE_xX% ",
        "inf",
        "nan",
        "am",
        "pm",
        " day",
        "İ",
        "Σ",
        "#N/A",
        "\\N",
        "y",
    ]
    return ["".join(generator.choices(pieces, k=generator.randint(1, 5))) for _ in range(count)]


@pytest.mark.engines
@pytest.mark.parametrize("server", ["postgres", "spark"])
def test_generated_cells_get_equal_codes_or_an_error_from_each_engine(request, con, server):
    """A cell that is neither parsable nor blank is an error. Compares those first, then the others' codes."""
    engine_client = request.getfixturevalue(f"{server}_client")
    timestamps = [text for text, _ in generate_timestamps(300)]
    texts = [*generate_cells(1500), *timestamps, "infinity", "-infinity", "ΟΔΟΣ", "İZMİR", "13:30 pm"]
    columns = {
        "category": ["οδοσ", "izmir", "1", "y"] * 10,
        "date": pd.date_range("1900-01-01 08:00", periods=40, freq="1500D", tz="UTC"),
        "number": np.arange(40) ** 2 / 3,
        "time": pd.to_timedelta(np.arange(40) * 2000, unit="s"),
    }
    rows = pd.DataFrame(columns).assign(y=np.arange(40) % 2)
    model = awps.fit(rows, "y", db=con, binning="quantile", bins=20, **FAST_OPTIONS)
    for column in model.fitted.columns:
        is_date = column.attribute.parsed_type == "date"

        def build_is_accepted(sql, cell, column=column, is_date=is_date):
            value = sql.translate(t"as_day({cell})") if is_date else column.parse_cell(sql, cell)
            return sql.translate(t"{value} IS NOT NULL OR is_blank(to_lowercase(trim_whitespace({cell})))")

        is_accepted = evaluate_cells(con, texts, build_is_accepted)
        actual = evaluate_cells(engine_client.db, texts, build_is_accepted)
        assert [text for text, a, b in zip(texts, actual, is_accepted, strict=True) if a != b] == []
        accepted = [text for text, flag in zip(texts, is_accepted, strict=True) if flag]
        accepted = [
            text for text in accepted if not is_date or text.endswith(("inity", "N/A", *list(OFFSETS)[1:]))
        ]
        expected = encode_cells(con, model, column, accepted)
        assert len(set(expected)) > 3 and encode_cells(engine_client.db, model, column, accepted) == expected


def encode_cells(db, model, column, texts):
    engine, attribute = connect(db), column.attribute
    with engine.open_transaction():
        fields = Sql(f"({engine.sql.select_values(['row_id', attribute.field], enumerate(texts))})")
        rows = engine.fetch_rows(Encoder(EagerRunner(engine), model.fitted.summary).encode(fields, [column]))
    engine.close()
    return [row[f"c{attribute.number}"] for row in sorted(rows, key=lambda row: row["row_id"])]


HOURS = pd.date_range("2024-01-01 00:30", periods=240, freq="h")
STYLES = {
    "zoned": "(t || '+00')::TIMESTAMPTZ",
    "local": "t",
    "date": "t::DATE",
}


@pytest.fixture(scope="module")
def styled_con():
    """A table and a model of each time style."""
    with duckdb.connect() as con:
        con.from_df(pd.DataFrame({"id": range(240), "t": HOURS})).create("hours")
        for style, cell in STYLES.items():
            label = "day(t) % 3 = 0" if style == "date" else "hour(t) < 5"
            con.execute(f"CREATE TABLE {style}_rows AS SELECT id, {cell} AS paid_at, {label} AS y FROM hours")
            awps.fit(
                f"{style}_rows",
                "y",
                name=style,
                db=con,
                key="id",
                binning="quantile",
                bins=10,
                **FAST_OPTIONS,
            )
        yield con


def test_a_timestamp_of_another_style_is_rejected_by_every_interface(engine_client, styled_con):
    tables = {style: engine_client.copy_table(styled_con, f"{style}_rows") for style in STYLES}
    rejections = {
        "zoned": ("local", "with a time zone"),
        "local": ("date", "a time of day"),
        "date": ("zoned", "no time zone"),
    }
    for style, (other_style, message) in rejections.items():
        original = awps.load(style, styled_con)
        model, expected = (
            copy_model(original, engine_client),
            original.predict(f"{style}_rows").positive_probability,
        )
        # The time of day would move some of these rows into the next bin.
        assert_probabilities(engine_client, model, tables["local" if style == "date" else style], expected)
        assert_rejected(
            engine_client, model, tables[other_style], f'"paid_at" has the value .* it had .*{message}'
        )


@pytest.mark.parametrize(("style", "text"), [("zoned", "2024-01-05 03:00"), ("local", "2024-01-05")])
def test_text_that_lacks_trainings_zone_or_time_is_rejected(styled_con, style, text):
    with pytest.raises(InputError, match=f'has the value "{text}", but in training'):
        awps.load(style, styled_con).predict(pd.DataFrame({"paid_at": ["2024-01-05 03:00Z", None, text]}))


def test_a_written_offset_is_applied_with_a_warning_if_training_had_none(styled_con):
    rows = pd.DataFrame({"paid_at": ["2024-01-05 09:00 +0600", "2024-01-05 03:00", "2024-01-05 09:00"]})
    with pytest.warns(awps.AwpsWarning, match="converted to UTC"):
        converted, same, other = awps.load("local", styled_con).predict(rows).positive_probability
    assert converted == same != other


def test_training_dates_with_and_without_a_zone_are_rejected():
    rows = pd.DataFrame({"t": [*HOURS[:19].astype(str), "2024-02-01 10:00+01"], "y": [0, 1] * 10})
    with pytest.raises(InputError, match=r'"t" has values with a time zone, such as "2024-02-01 10:00\+01"'):
        awps.fit(rows, "y", **FAST_OPTIONS)


def test_midnight_in_a_local_format_or_a_workbook_is_still_a_time(tmp_path):
    rows = pd.DataFrame({"t": HOURS - pd.Timedelta(minutes=30), "y": (HOURS.hour < 5).astype(int)})
    rows.to_excel(tmp_path / "rows.xlsx", index=False, engine="xlsxwriter")
    with awps.fit(rows, "y", **FAST_OPTIONS) as model:
        expected = model.predict(rows).positive_probability
        for source in (tmp_path / "rows.xlsx", rows.assign(t=rows.t.dt.strftime("%d.%m.%Y %I:%M %p"))):
            assert list(model.predict(source).positive_probability) == list(expected)


BIRTHS = pd.DataFrame({"born": pd.date_range("1940-01-15", "2005-01-01", periods=300).normalize()})
BIRTHS["y"] = BIRTHS.born < "1960-01-01"
SHORT_YEARS = BIRTHS.assign(born=BIRTHS.born.dt.strftime("%d/%m/%y"))


@pytest.mark.parametrize("training_rows", [BIRTHS, SHORT_YEARS], ids=["typed", "two digits"])
def test_training_determines_the_century_of_two_digit_years(con, training_rows):
    model = awps.fit(training_rows, "y", db=con, **FAST_OPTIONS)
    for rows in (BIRTHS, SHORT_YEARS):
        assert list(model.predict(rows).predicted_y) == list(BIRTHS.y)


def test_every_interface_gives_two_digit_years_their_century(engine_client, con):
    con.from_df(SHORT_YEARS.reset_index(names="id")).create("births")
    model = copy_model(awps.fit("births", "y", db=con, key="id", **FAST_OPTIONS), engine_client)
    assert_probabilities(
        engine_client, model, engine_client.copy_table(con, "births"), compute_probabilities(BIRTHS, "y")
    )


def test_an_ambiguous_century_is_rejected():
    rows = pd.DataFrame({"born": pd.date_range("1910-01-15", "2020-01-01", periods=300).normalize()})
    rows["y"] = rows.born < "1960-01-01"
    short_years = rows.assign(born=rows.born.dt.strftime("%d.%m.%y"))
    for training_rows in (rows, short_years):
        with pytest.raises(InputError, match=r'"born" has the date .* four digits'):
            compute_probabilities(training_rows, "y", short_years)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Denver"])
def test_open_ended_dates_are_the_ends_of_the_range(con, zone):
    con.execute(f"""
        SET TimeZone = '{zone}';
        CREATE TABLE terms AS SELECT
            CASE i % 10
                WHEN 0 THEN 'infinity' WHEN 1 THEN '9999-12-31 23:59:59+00'
                WHEN 2 THEN '-infinity' WHEN 3 THEN '0001-01-01 00:00:00+00'
                ELSE TIMESTAMPTZ '2024-01-01 00:00+00' + to_hours(i)
            END AS valid_to,
            CASE WHEN i % 10 < 2 THEN 'open' WHEN i % 10 < 4 THEN 'never' ELSE 'closed' END AS y
        FROM range(200) AS t (i)
    """)
    model = awps.fit("terms", "y", db=con, **FAST_OPTIONS)
    assert model.attributes.set_index("attribute").kind["valid_to"] == "date"
    for source in ("terms", "SELECT valid_to::VARCHAR AS valid_to, y FROM terms"):
        scored = model.predict(source)
        assert list(scored.predicted_y) == list(scored.y) and scored.valid_to[0] == "infinity"


@pytest.mark.engines
def test_open_ended_dates_on_postgres(postgres_client):
    query = """SELECT CASE i % 5 WHEN 0 THEN 'infinity' WHEN 1 THEN TIMESTAMPTZ '9999-12-31 23:59:59+00'
        ELSE TIMESTAMPTZ '2024-01-01 00:00+00' + i * INTERVAL '1 hour' END AS valid_to, i % 5 < 2 AS y
        FROM generate_series(1, 100) AS i"""
    with awps.fit(
        query, "y", db=postgres_client.db + "?options=-cTimeZone%3DAsia/Tokyo", **FAST_OPTIONS
    ) as model:
        scored = model.predict(query)
        assert model.attributes.kind[0] == "date" and list(scored.predicted_y) == list(scored.y)


@pytest.mark.parametrize("setting", ["disable_timestamptz_casts = true", "preserve_identifier_case = false"])
def test_duckdb_settings_change_no_prediction(styled_con, setting):
    with styled_con.cursor() as con:
        query = "SELECT paid_at, y FROM zoned_rows"
        expected = awps.load("zoned", con).predict("zoned_rows").positive_probability
        con.execute(f'SET SESSION {setting}; CREATE TEMP VIEW "Rows" ("Paid_At", "Y") AS {query}')
        options = {"binning": "quantile", "bins": 10, "replace": True}
        model = awps.fit("Rows", "Y", name="Upper", db=con, **options, **FAST_OPTIONS)
        for scored in (model.predict("Rows"), con.sql("FROM awps_Upper.predict('Rows')").df()):
            assert list(scored.columns[:3]) == ["Paid_At", "Y", "predicted_Y"]
            assert list(scored.positive_probability) == list(expected)


def test_aware_objects_in_several_zones_are_instants():
    timestamps = [timestamp.replace(tzinfo=UTC) for timestamp in HOURS.to_pydatetime()]
    rows = pd.DataFrame({"t": timestamps, "y": HOURS.hour < 5})
    zones = [
        pd.Timestamp(timestamp).tz_convert(["Asia/Tokyo", "UTC"][timestamp.day % 2])
        for timestamp in timestamps
    ]
    mixed = rows.assign(t=pd.Series([timestamp.to_pydatetime() for timestamp in zones], dtype=object))
    assert list(compute_probabilities(rows, "y", mixed)) == list(compute_probabilities(rows, "y"))
