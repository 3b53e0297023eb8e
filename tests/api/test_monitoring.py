"""Gains and curves on a rare class, metrics by segment, and the drift of predictions."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reference.decisions import compute_expected_positives, compute_weighted_metrics, make_payments
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve
from support.models import get_probabilities
from support.tables import make_categories

import awps_sql as awps
from awps_sql.scoring.metrics import thin_roc_curve

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


@pytest.fixture(scope="module")
def con():
    with duckdb.connect() as connection:
        yield connection


@pytest.fixture(scope="module")
def fraud_model(con):
    return awps.fit(make_payments(3000, 0), "fraud", name="fraud", db=con, rounds=0, vote="no")


@pytest.fixture(scope="module")
def tied_model(con):
    return awps.fit(make_payments(3000, 0, coarse=True), "fraud", name="tied", db=con, method="naive_bayes")


@pytest.fixture(scope="module")
def multiclass_model(con):
    return awps.fit(make_categories(1000, 5, 4), "label", name="many", db=con, method="paper")


def get_scores_and_labels(model, table):
    return model.predict(table).positive_probability.to_numpy(), (table.fraud == "yes").to_numpy()


def test_gains_count_ties_in_proportion(tied_model, multiclass_model):
    table = make_payments(1234, 1, coarse=True)
    (probability, is_fraud), gains = get_scores_and_labels(tied_model, table), tied_model.gains(table)
    assert list(gains.flagged) == [-(-1234 * n // 100) for n in (1, 2, 5, *range(10, 101, 10))]
    for row in gains.itertuples():
        actual = compute_expected_positives(probability, is_fraud, row.flagged)
        assert (row.positives, row.precision, row.recall, row.lift, row.lowest_probability) == approx(
            (
                *(
                    actual,
                    actual / row.flagged,
                    actual / is_fraud.sum(),
                    actual / row.flagged / is_fraud.mean(),
                ),
                np.sort(probability)[-row.flagged],
            )
        )
    table = make_categories(100, 5, 4, seed=1)
    halves = multiclass_model.gains(table).query("top_share == 0.5").set_index("class").positives
    assert halves.to_dict() == approx(
        {
            k: compute_expected_positives(p.to_numpy(), table.label == k, 60)
            for k, p in get_probabilities(multiclass_model, table).items()
        }
    )


def test_roc_keeps_every_step_of_a_rare_class(fraud_model):
    table = make_payments(8000, 1)
    (probability, is_fraud), roc = get_scores_and_labels(fraud_model, table), fraud_model.roc(table)
    full_curve = pd.DataFrame(np.transpose(roc_curve(is_fraud, probability, drop_intermediate=False))[1:])
    full_curve = full_curve.set_axis(["false_positive_rate", "recall", "threshold"], axis=1).set_index(
        "threshold"
    )
    assert roc[list(full_curve)].to_numpy() == approx(full_curve.loc[roc.threshold].to_numpy())
    assert len(roc) < len(full_curve)
    assert set(full_curve.drop_duplicates("recall").index) <= set(roc.threshold)
    displayed = pd.DataFrame(thin_roc_curve(roc.to_dict("records")))
    assert len(displayed) < 40 and displayed.flagged.iloc[-1] == 8000
    assert displayed.recall.diff().max() < 0.07 and (displayed.flagged < 100).sum() >= 5


def test_calibration_bands_are_tenths_of_the_rows(fraud_model):
    table = make_payments(8000, 1)
    probability, is_fraud = get_scores_and_labels(fraud_model, table)
    assert list(fraud_model.calibration(table).row_count) == approx([800] * 9 + [400, 320, 80], abs=15)
    untied = pd.Series(probability).drop_duplicates().index[:900]
    bands = fraud_model.calibration(table.iloc[untied])
    expected = calibration_curve(is_fraud[untied], probability[untied], n_bins=10, strategy="quantile")
    assert bands[["actual_rate", "predicted_rate"]].to_numpy() == approx(np.transpose(expected))


def test_calibration_keeps_ties_together(tied_model):
    table = make_payments(2000, 1, coarse=True)
    (probability, is_fraud), bands = get_scores_and_labels(tied_model, table), tied_model.calibration(table)
    assert bands.row_count.sum() == 2000 and len(bands) > 3
    for band in bands.itertuples():
        inside = (band.band <= probability) & (probability <= band.band_end)
        assert (band.row_count, band.actual_rate) == approx((inside.sum(), is_fraud[inside].mean()))


def assert_each_segment_agrees(model, table, by_segment, segments):
    target, positive = model.info["target"], model.info["positive_class"]
    predicted, probabilities = (
        model.predict(table)[f"predicted_{target}"].to_numpy(str),
        get_probabilities(model, table),
    )
    assert sorted(by_segment.segment) == sorted(set(segments))
    for _, row in by_segment.iterrows():
        mask = (segments == row.segment).to_numpy()
        actual = table[target].to_numpy(str)[mask]
        expected = compute_weighted_metrics(
            actual, predicted[mask], probabilities[mask], positive, np.ones(mask.sum())
        )
        assert row.row_count == mask.sum()
        assert list(row[expected.index].astype(float).fillna(0)) == approx(list(expected), abs=1e-8)
        if positive:
            assert row.predicted_rate == approx(probabilities[mask][positive].mean())
            assert row.actual_rate == approx((actual == positive).mean())


def test_timestamps_go_by_month(fraud_model, con):
    table = make_payments(1500, 1).assign(at=pd.date_range("2024-11-15", periods=1500, freq="90min"))
    table.loc[::7, "at"] = None
    actual = fraud_model.evaluate(table, by="AT")
    assert list(actual.segment) == ["2024-11", "2024-12", "2025-01", "2025-02", "(missing)"]
    assert_each_segment_agrees(
        fraud_model, table, actual, table["at"].dt.strftime("%Y-%m").fillna("(missing)")
    )
    con.register("dated", table)
    pd.testing.assert_frame_equal(con.execute("FROM awps_fraud.evaluate_by('dated', 'At')").df(), actual)
    pd.testing.assert_frame_equal(con.execute(fraud_model.sql("evaluate", "dated", by="at")).df(), actual)
    assert list(fraud_model.evaluate(table[1:7], by="at").segment) == ["2024-11-15"]


def test_many_classes_go_by_an_attribute(multiclass_model):
    table = make_categories(300, 5, 4, seed=1)
    assert_each_segment_agrees(
        multiclass_model, table, multiclass_model.evaluate(table, by="c001"), table.c001.fillna("(missing)")
    )


def test_numbers_go_in_order_and_many_of_them_in_ranges(fraud_model):
    table = make_payments(200, 1).assign(shop=[2, 10, 1.5, 2] * 50, age=np.arange(200) // 2 + 1)
    assert list(fraud_model.evaluate(table, by="shop").segment) == ["1.5", "2", "10"]
    ages = fraud_model.evaluate(table, by="age")
    assert list(ages.segment) == [f"{low} to {low + 9}" for low in range(1, 100, 10)]
    assert set(ages.row_count) == {20}
    assert (
        len(fraud_model.evaluate(make_payments(1200, 1).assign(shop=np.arange(1200) % 60), by="shop")) == 60
    )


def test_a_files_own_way_of_writing_dates_is_read(fraud_model, tmp_path):
    table = make_payments(60, 1).assign(
        day=["31/01/2025", "01/03/2025", "02/01/2025"] * 20, code=["1/2", "n/a", "x"] * 20
    )
    table.to_csv(path := tmp_path / "days.csv", index=False)
    actual = fraud_model.evaluate(path, by="day")
    assert dict(zip(actual.segment, actual.row_count, strict=True)) == {"2025-01": 40, "2025-03": 20}
    assert list(fraud_model.evaluate(path, by="code").segment) == ["1/2", "n/a", "x"]
    with pytest.raises(awps.InputError, match='did you mean "day"'):
        fraud_model.evaluate(path, by="days")


def test_predictions_drift_only_with_important_attributes(fraud_model):
    baseline = make_payments(3000, 1)
    same, noisier, scaled = (
        fraud_model.drift(rows).set_index("attribute")
        for rows in (baseline, baseline.assign(noise=baseline.noise + 2), make_payments(3000, 1, scale=2.5))
    )
    assert list(same.index[same.is_prediction]) == ["(positive probability)"] == [same.index[0]]
    assert same.psi.max() < 0.05
    assert noisier.psi["noise"] > 1 and noisier.psi.iloc[0] < 0.1
    assert scaled.psi["amount"] < 1 and scaled.psi.iloc[0] > 0.25
    assert scaled.weighted_psi.sum() > 3 * noisier.weighted_psi.sum()
    importance = fraud_model.view("importance").set_index("attribute").importance
    assert scaled.weighted_psi.dropna().to_dict() == approx((scaled.psi * importance).dropna().to_dict())


def test_tied_probabilities_do_not_drift_by_themselves(tied_model):
    assert tied_model.drift(make_payments(3000, 1, coarse=True)).psi.max() < 0.05


def compute_psi(shares, min_row_count):
    actual_share, expected_share, half_row = shares.share, shares.training_share, 0.5 / min_row_count
    return (
        (actual_share - expected_share) * np.log((actual_share + half_row) / (expected_share + half_row))
    ).sum()


def test_the_shares_of_the_predictions_against_a_direct_count(fraud_model, multiclass_model, con):
    table = make_payments(500, 1, scale=2)
    actual, probability = fraud_model.prediction_drift(table), get_scores_and_labels(fraud_model, table)[0]
    log_odds = lambda p: np.log(p / (1 - p))  # noqa: E731
    levels = log_odds(actual.value.astype(float))
    shares = [np.interp(log_odds(probability), levels, mask).mean() for mask in np.eye(len(levels))]
    assert list(actual.share) == approx(shares, abs=1e-3)
    assert actual.training_share.sum() == approx(1)
    con.register("dearer", table)
    assert con.execute("FROM awps_fraud.drift('dearer')").df().psi[0] == approx(
        compute_psi(actual, 500), abs=1e-6
    )

    table = make_categories(600, 5, 4, seed=1).query("label != 'k001'")
    classes = (
        multiclass_model.prediction_drift(table).query("measure == 'predicted class'").set_index("value")
    )
    assert classes.share.to_dict() == approx(
        multiclass_model.predict(table).predicted_label.value_counts(True).to_dict()
    )
    psi = multiclass_model.drift(table).query("is_prediction").set_index("attribute").psi
    assert set(psi.index) == {"(predicted class)", "(confidence)"}
    assert psi["(predicted class)"] == approx(
        compute_psi(classes, multiclass_model.info["estimate_rows"]), abs=1e-6
    )


def test_a_model_with_no_record_of_its_predictions_has_only_attributes():
    model = awps.fit(table := make_payments(400, 0), "fraud", method="naive_bayes", estimate=False)
    drift = model.drift(table)
    assert not drift.is_prediction.any() and drift.importance.sum() == approx(1)
    assert drift.set_index("attribute").importance.idxmax() == "amount"
    assert model.prediction_drift(table).training_share.isna().all()


def test_the_commands_limit_can_weigh_the_attributes(cli, tmp_path):
    awps.fit(
        make_payments(3000, 0), "fraud", name="m", db=tmp_path / "awps.duckdb", rounds=0, vote="no"
    ).close()
    baseline = make_payments(3000, 1)
    baseline.assign(noise=baseline.noise + 1).to_csv(tmp_path / "noisier.csv", index=False)
    make_payments(3000, 1, scale=2.5).to_csv(tmp_path / "dearer.csv", index=False)
    assert cli("drift", "m", "noisier.csv", "--fail-above", 0.25, status=3).stderr.endswith("for: noise\n")
    assert "\nPredictions\n" in cli("drift", "m", "noisier.csv", "--fail-above", 0.25, "--weighted").stdout
    process = cli("drift", "m", "dearer.csv", "--fail-above", 0.25, "--weighted", "--json", status=3)
    assert "(positive probability), the attributes" in process.stderr
    assert json.loads(process.stdout)[0]["is_prediction"]
    by_country = cli("evaluate", "m", "dearer.csv", "--by", "country").stdout.splitlines()
    assert [line.split()[0] for line in by_country[2:]] == list("abcde")
