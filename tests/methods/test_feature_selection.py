"""`graded` drops the attributes of a wide table that its validation rows do not miss."""

import duckdb
import pandas as pd
import pytest
from pytest import approx
from support.tables import make_survey

import awps_sql as awps
from awps_sql.methods.graded.selection import MIN_ATTRIBUTES
from awps_sql.scoring import batches, source_rows

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


@pytest.fixture(scope="module")
def fitted():
    with duckdb.connect() as con:
        con.from_df(make_survey(300, 1)).create("new")
        yield awps.fit(make_survey(1200, 0), "label", db=con, vote="no", rounds=4), con


def list_unused(model):
    return list(model.attributes.query("not selected").attribute)


def test_noise_is_dropped_and_an_interaction_is_kept(fitted):
    model, _ = fitted
    selected = set(model.attributes.query("selected").attribute)
    assert {"x0", "x1", "left", "right"} <= selected
    assert MIN_ATTRIBUTES <= len(selected) <= MIN_ATTRIBUTES + 2
    predictions = model.predict("new")
    assert (predictions.predicted_label == predictions.label).mean() > 0.8


def test_an_unused_attribute_changes_no_result_but_drift(fitted):
    model, con = fitted
    rows, unused = con.table("new").df(), list_unused(model)
    changed = rows.assign(**dict.fromkeys(unused, "unseen"))
    for action in (model.scores, model.contributions):
        pd.testing.assert_frame_equal(action(changed), action(rows))
    drift = model.drift(changed).set_index("attribute").loc[unused]
    assert list(drift.unseen_share) == [1] * len(unused)
    assert list(drift.importance) == [0] * len(unused)


def test_every_scoring_path_agrees_with_the_joins(fitted, monkeypatch):
    model, con = fitted
    columns = ["predicted_label", "predicted_confidence", "is_outlier"]
    expected = model.predict("new")[columns]
    monkeypatch.setattr(batches, "_MAX_JOINED_ROWS", 0)
    actual = [model.predict("new"), con.sql("FROM awps_model.predict('new')").df()]
    monkeypatch.setattr(source_rows, "_WARNING_SAMPLE_ROWS", 10)
    actual.append(awps.load("model", con).predict("new"))
    for frame in actual:
        pd.testing.assert_frame_equal(frame[columns], expected, atol=1e-9, rtol=0)
    scores = con.sql("FROM awps_model.scores('new') WHERE is_predicted ORDER BY row_id").df()
    assert list(scores.probability) == approx(list(expected.predicted_confidence))
