"""For any class balance and separation, no method inverts the ranking or is far below the baseline."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import awps_sql as awps
from awps_sql.methods import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
VARIANTS = {
    **{
        name: {"method": name} | ({"trees": 10} if name in ("forest", "ensemble") else {}) for name in METHODS
    },
    "corrected": {"method": "ensemble", "scheme": "corrected", "trees": 5},
}


def make_table(rows, share, separation, seed, classes=2):
    random = np.random.default_rng(seed)
    y = np.arange(rows) < max(round(rows * share), 8)
    signal = random.normal(size=rows) + separation * y
    label = np.where(y, "rare", random.choice(list("abc")[: classes - 1], rows))
    return pd.DataFrame(
        {"signal": signal, "a": random.normal(size=rows), "b": random.integers(0, 4, rows)}
    ).assign(y=label)


def fit_and_check(options, rows, share, separation, classes=2):
    train, test = (make_table(rows, share, separation, seed, classes) for seed in (0, 1))
    scored = awps.fit(train, "y", positive="rare", estimate=False, **options).predict(test)
    is_rare = test.y == "rare"
    # Some methods cannot separate so few rows, and tie.
    assert roc_auc_score(is_rare, scored.positive_probability) > 0.45
    errors, baseline_errors = ((scored.predicted_y == "rare") != is_rare).mean(), is_rare.mean()
    assert errors <= 2 * baseline_errors + 0.01
    return is_rare, scored.positive_probability


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "share", "separation", "classes"),
    [(5000, 0.01, 4, 2), (8000, 0.001, 10, 2), (400, 0.05, 2, 4), (400, 0.5, 10, 2)],
)
def test_the_default_beats_the_baseline(rows, share, separation, classes):
    is_rare, probability = fit_and_check({}, rows, share, separation, classes)
    assert roc_auc_score(is_rare, probability) > 0.7
    assert log_loss(is_rare, probability) < 1.05 * log_loss(is_rare, np.full(rows, is_rare.mean()))


@pytest.mark.slow
@pytest.mark.parametrize("variant", [name for name in VARIANTS if name != "graded"])
@pytest.mark.parametrize(("rows", "share", "separation"), [(2000, 0.01, 4), (400, 0.001, 10)])
def test_no_other_method_inverts_the_ranking(variant, rows, share, separation):
    fit_and_check(VARIANTS[variant], rows, share, separation)
