"""`graded` is the same kind of model for any number of classes."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support.tables import make_ledger

import awps_sql as awps
from awps_sql.scoring import batches

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


@pytest.fixture(scope="module")
def model():
    """Its leaves have two class groups."""
    with awps.fit(make_ledger(2400, 40, 0), "account", vote="no", rounds=5, estimate=False) as model:
        yield model


def test_trees_learn_an_interaction_in_every_class_group(model):
    rows = make_ledger(800, 40, 1)
    is_correct = model.predict(rows).predicted_account == rows.account
    assert is_correct.groupby(rows.account).mean().min() > 0.8


def test_contributions_add_up_to_the_projected_probabilities(model, monkeypatch):
    monkeypatch.setattr(batches, "_MAX_JOINED_ROWS", 0)
    rows = make_ledger(30, 40, 2)
    lines = model.explain(rows)
    assert lines.query("part == 'conditions'")["class"].nunique() == 40
    exp_logits = np.exp(lines.groupby(["row_id", "class"]).contribution.sum().unstack())
    actual = model.scores(rows).pivot(index="row_id", columns="class", values="probability")
    assert actual.to_numpy() == approx(exp_logits.div(exp_logits.sum(axis=1), axis=0).to_numpy(), abs=1e-5)
    assert model.predict(rows, reasons=1).reasons.str.contains("vendor").all()


def test_sampling_the_classes_keeps_the_probabilities_calibrated():
    """One row of a 17th class is the first that makes the fit sample classes."""
    random = np.random.default_rng(0)
    vendors = random.integers(0, 16, 2000)
    accounts = np.where(random.random(2000) < 0.6, vendors, random.integers(0, 16, 2000))
    train = pd.DataFrame({"vendor": [f"v{n}" for n in vendors], "account": [f"a{n}" for n in accounts]})
    rows, options = train.drop_duplicates("vendor"), {"vote": "no", "rounds": 0, "estimate": False}

    expected = awps.fit(train, "account", **options).predict(rows)
    actual = awps.fit(pd.concat([train, train[:1].assign(account="new")]), "account", **options).predict(rows)

    assert list(actual.predicted_account) == list(expected.predicted_account)
    assert list(actual.predicted_confidence) == approx(list(expected.predicted_confidence), abs=0.03)
