"""Timestamps, times of day and durations."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score
from support.interfaces import compute_probabilities
from support.models import FAST_OPTIONS, LINEAR_OPTIONS

import awps_sql as awps
from awps_sql.errors import InputError

SIGNALS = {
    "hour": lambda at: at.hour < 6,
    "weekday": lambda at: at.dayofweek >= 5,
    "day of month": lambda at: at.day > 24,
    "month": lambda at: at.month.isin([7, 8, 12]),
}


def make_events(rows, seed, signal, start="1968-06-01", days=1100):
    """The years span 1970, where days turn negative."""
    random = np.random.default_rng(seed)
    at = pd.Timestamp(start) + pd.to_timedelta(random.integers(0, days * 86_400, rows), unit="s")
    return pd.DataFrame(
        {"at": at, "amount": random.random(rows), "y": signal(at) ^ (random.random(rows) < 0.03)}
    )


@pytest.mark.parametrize("part", SIGNALS)
def test_the_part_that_matters_is_found_and_holds_on_later_rows(part):
    table, later_rows = make_events(1500, 0, SIGNALS[part]), make_events(500, 1, SIGNALS[part], "2024-01-01")
    with awps.fit(table, "y", **LINEAR_OPTIONS) as model:
        assert set(model.attributes.attribute) == {"at", "amount", f"at ({part})"}
        scored = model.predict(later_rows, reasons=2)
        assert roc_auc_score(later_rows.y, scored.positive_probability) > 0.9
        assert scored.is_outlier.mean() < 0.05
        reasons = scored.reasons.dropna().str.split("; ").explode()
        assert reasons.str.startswith(f"at ({part})").any() and not reasons.str.match("at = ").any()
        assert model.drift(later_rows).psi.max() < 0.2


def test_parts_are_those_of_the_calendar():
    match_any_signal = lambda at: sum(signal(at).astype(int) for signal in SIGNALS.values()) > 0  # noqa: E731
    table = make_events(3000, 0, match_any_signal)
    with awps.fit(table, "y", method="naive_bayes", estimate=False) as model:
        counts = model.connection.execute(
            "SELECT attribute, value, sum(row_count) FROM awps_model.counts"
            " JOIN awps_model.domain USING (value_id, attribute_id)"
            " JOIN awps_model.kinds USING (attribute_id) GROUP BY ALL"
        ).fetchall()
    actual = {(attribute, value): count for attribute, value, count in counts}
    at = table["at"].dt
    for part, names in (("weekday", at.day_name()), ("month", at.month_name())):
        assert {name: actual[f"at ({part})", name] for name in set(names)} == dict(names.value_counts())
    assert actual["at (hour)", "0 to 5"] == (at.hour < 6).sum()
    assert actual["at (day of month)", "25 to 31"] == (at.day > 24).sum()


def test_months_that_differ_do_not_make_their_first_days_weekdays_matter():
    random = np.random.default_rng(0)
    months = pd.date_range("2020-01-01", periods=36, freq="MS")
    table = pd.DataFrame(
        {"month": months.repeat(100), "y": random.random(3600) < random.random(36).repeat(100)}
    )
    with awps.fit(table, "y", **LINEAR_OPTIONS) as model:
        assert list(model.attributes.attribute) == ["month"]


def test_a_date_before_training_is_still_out_of_range():
    with awps.fit(make_events(300, 0, SIGNALS["hour"], "2020-01-01", 100), "y", **LINEAR_OPTIONS) as model:
        earlier = model.drift(make_events(100, 1, SIGNALS["hour"], "2010-01-01", 100)).set_index("attribute")
    assert earlier.out_of_range_share["at"] == 1


SECONDS = np.random.default_rng(0).integers(0, 1440, 300) * 60
CLOCK = [dt.time(int(s) // 3600, int(s) // 60 % 60) for s in SECONDS]
TIME_FORMATS = {
    "time": CLOCK,
    "hh:mm": [time.strftime("%H:%M") for time in CLOCK],
    "am and pm": [time.strftime("%I:%M:%S %p").lstrip("0") for time in CLOCK],
    "interval": pd.to_timedelta(SECONDS, unit="s"),
    "days": pd.to_timedelta(40 * SECONDS, unit="s"),
    "days as text": pd.to_timedelta(40 * SECONDS, unit="s").astype(str),
    "negative": pd.to_timedelta(SECONDS - 50_000, unit="s"),
}


BY_SECONDS = pd.DataFrame({"t": SECONDS, "y": (SECONDS > 30_000) ^ (np.arange(300) % 9 == 0)})


@pytest.fixture(scope="module")
def probabilities_by_seconds():
    return compute_probabilities(BY_SECONDS, "y", binning="quantile")


@pytest.mark.parametrize("time_format", TIME_FORMATS)
def test_times_and_durations_are_ordered_like_their_seconds(probabilities_by_seconds, time_format):
    rows = BY_SECONDS.assign(t=TIME_FORMATS[time_format])
    with awps.fit(rows, "y", binning="quantile", **FAST_OPTIONS) as model:
        assert 'Read as times of day or durations: "t".' in model.notes
        assert model.predict(rows).positive_probability.to_numpy() == approx(probabilities_by_seconds)
    assert len(set(probabilities_by_seconds)) >= 3


def test_a_cell_that_is_no_time_is_rejected_by_name():
    table = pd.DataFrame({"t": TIME_FORMATS["hh:mm"], "y": SECONDS > 30_000})
    with (
        awps.fit(table, "y", **LINEAR_OPTIONS) as model,
        pytest.raises(InputError, match=r'"t" holds times.*"noon"'),
    ):
        model.predict(pd.DataFrame({"t": ["9:15", "noon"]}))
