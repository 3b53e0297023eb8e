import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.tables import make_customers

from awps_sql.sklearn import AWPSClassifier

EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "weights are relative, unlike repeated rows"
}


@pytest.mark.slow
@parametrize_with_checks([AWPSClassifier()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def data():
    table = make_customers(240)
    return table.drop(columns="churned"), table.churned


@pytest.mark.slow
def test_pipeline_search_and_parallel_folds(data):
    pipeline = Pipeline([("as_is", FunctionTransformer()), ("awps", AWPSClassifier("pmc"))])
    search = GridSearchCV(pipeline, {"awps__keep": [1, 4]}, cv=2, n_jobs=2, scoring="roc_auc").fit(*data)
    assert search.best_params_ == {"awps__keep": 4}
    assert (
        cross_val_score(
            AWPSClassifier(options={"rounds": 0}), *data, cv=2, n_jobs=2, scoring="roc_auc"
        ).mean()
        > 0.8
    )


def test_pickle_and_importances(data):
    X, y = data
    fitted = AWPSClassifier(options={"rounds": 1}).fit(X, y)
    copy = pickle.loads(pickle.dumps(fitted))
    assert np.array_equal(copy.predict_proba(X), fitted.predict_proba(X))
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    assert X.columns[fitted.feature_importances_.argmax()] in ("tenure", "contract")
