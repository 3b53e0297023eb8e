"""The oblivious trees of `graded`: fitting, scoring and explanations."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from reference import oblivious_trees as reference
from support.tables import make_checkerboard, make_shipments

import awps_sql as awps
from awps_sql.scoring import batches, source_rows

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")


def make_edge_case_rows(rows, classes):
    table = make_shipments(rows, 1, classes)
    table.loc[:4, "weight"] = [np.nan, -1, 1e6, np.inf, 1]
    table.loc[5:7, "carrier"] = ["drone", None, " AIR"]
    table.loc[8, "boxes"] = 40
    table.loc[9, ["weight", "carrier", "sent", "ticket"]] = None
    return table


@pytest.fixture(scope="module", params=[2, 5])
def fitted(request):
    """A model that does not vote, its connection and its training rows. Five classes take two words."""
    with duckdb.connect() as con:
        train = make_shipments(2000, 0, request.param)
        con.from_df(make_edge_case_rows(300, request.param)).create("new")
        yield awps.fit(train, "fate", db=con, vote="no", rounds=6), con, train


@pytest.fixture(scope="module")
def model_with_vote():
    with awps.fit(make_shipments(600, 0, 5), "fate", vote="yes", rounds=2) as model:
        yield model


def compute_accuracy(model, rows):
    return model.evaluate(rows).query("metric == 'accuracy'").value.iloc[0]


def test_trees_fit_interactions_that_the_linear_model_cannot(fitted):
    model, _, train = fitted
    test = make_shipments(1000, 2, train.fate.nunique())
    assert compute_accuracy(model, test) > 0.85
    assert compute_accuracy(awps.fit(train, "fate", vote="no", rounds=0), test) < 0.75


def test_conditions_hold_for_the_row_and_count_the_training_rows_that_meet_them(fitted):
    model, _, train = fitted
    lines = model.explain(train[:40]).query("part == 'conditions' and not value.str.contains('ticket')")
    lines = lines.drop_duplicates(["row_id", "value"])
    assert len(lines) > 40
    for line in lines.itertuples():
        meets = reference.match_conditions(train, line.value)
        assert meets[line.row_id - 1], line.value
        assert line.row_count == meets.sum(), line.value


def test_contributions_add_up_to_the_probabilities(fitted):
    model, *_ = fitted
    sums = (
        model.explain("new").dropna(subset="class").groupby(["row_id", "class"]).contribution.sum().unstack()
    )
    exp_logits = np.exp(sums)
    actual = model.scores("new").pivot(index="row_id", columns="class", values="probability")
    assert actual.to_numpy() == approx(exp_logits.div(exp_logits.sum(axis=1), axis=0).to_numpy(), abs=1e-5)


def test_every_scoring_path_agrees_with_the_joins(fitted, monkeypatch):
    model, con, _ = fitted
    expected = model.predict("new").drop(columns=["match_count", "pattern_score"])
    assert expected.is_outlier.any()
    monkeypatch.setattr(batches, "_MAX_JOINED_ROWS", 0)
    actual = [model.predict("new"), model.predict("new", reasons=1)]
    monkeypatch.setattr(source_rows, "_WARNING_SAMPLE_ROWS", 10)
    actual += [model.predict("new"), awps.load("model", con).predict("new")]
    actual += [
        con.sql(query).df() for query in ("FROM awps_model.predict('new')", model.export(select="new"))
    ]
    for frame in actual:
        pd.testing.assert_frame_equal(frame[expected.columns], expected, atol=1e-9, rtol=0, check_dtype=False)


def test_a_model_that_does_not_vote_still_finds_the_nearest_rows(fitted):
    model, _, train = fitted
    assert any(note.endswith("takes no vote of training rows.") for note in model.notes)
    assert (model.matches(train[:20]).groupby("row_id").pattern_score.max() == 1).all()


def test_noise_with_many_values_matters_least(fitted):
    importance = fitted[0].view("importance").set_index("attribute").importance
    assert importance["ticket"] < 0.02
    assert importance[["weight", "boxes", "carrier"]].min() > 0.1
    assert importance.sum() == approx(1)


def test_a_bad_value_far_into_a_stream_fails_and_loses_nothing(fitted, monkeypatch):
    model, con, _ = fitted
    monkeypatch.setattr(source_rows, "_WARNING_SAMPLE_ROWS", 10)
    con.execute(
        "CREATE TABLE bad AS SELECT * REPLACE (if(rowid = 200, 'many', boxes::TEXT) AS boxes) FROM new"
    )
    con.execute("CREATE TABLE kept AS SELECT 1 AS a")
    with pytest.raises(awps.InputError, match='"boxes" holds numbers, but has the value "many"'):
        model.predict("bad", into="kept", replace=True)
    assert con.table("kept").fetchall() == [(1,)]


@pytest.mark.slow
def test_many_rows_stream_in_order_through_little_memory(con):
    model = awps.fit(make_checkerboard(600, 0), "y", db=con, vote="no", rounds=2)
    columns = ", ".join(f"hash(range, '{name}') % 1000 / 1000 AS {name}" for name in "abcdef")
    con.execute(f"CREATE VIEW many AS SELECT range AS id, {columns} FROM range(3000000)")
    con.execute("SET memory_limit = '100MB'; SET temp_directory = ''")
    accuracy = "avg((predicted_y = ((a > 0.5) <> (b > 0.5)))::INT)"
    assert con.execute(f"SELECT {accuracy} FROM awps_model.predict('many')").fetchone()[0] > 0.85
    con.execute("RESET memory_limit; CREATE TABLE some_rows AS FROM many LIMIT 300000")
    assert (model.predict("some_rows").id == np.arange(300000)).all()


def test_reasons_credit_columns_that_matter_only_together():
    model, test = awps.fit(make_checkerboard(1500, 0), "y", vote="no", rounds=4), make_checkerboard(200, 1)
    named = model.predict(test[test.y], reasons=2).reasons.str.findall(r"\b([a-f]) ").map(set)
    assert (named == {"a", "b"}).mean() > 0.8


def test_row_order_column_order_and_threads_change_nothing(model_with_vote):
    train, rows = make_shipments(600, 0, 5), make_edge_case_rows(300, 5)
    with duckdb.connect(config={"threads": 1}) as con:
        shuffled = awps.fit(
            train.sample(frac=1, random_state=0).iloc[:, ::-1], "fate", db=con, vote="yes", rounds=2
        )
        pd.testing.assert_frame_equal(
            shuffled.predict(rows), model_with_vote.predict(rows), atol=1e-11, rtol=0
        )


def test_contributions_of_trees_and_a_vote_sum_to_the_logits(model_with_vote):
    model, rows = model_with_vote, make_edge_case_rows(40, 5)
    lines = model.explain(rows)
    assert {"conditions", "pattern", "value"} <= set(lines.part)
    exp_logits = np.exp(
        lines.dropna(subset="class").groupby(["row_id", "class"]).contribution.sum().unstack()
    )
    actual = model.scores(rows).pivot(index="row_id", columns="class", values="probability")
    assert actual.to_numpy() == approx(exp_logits.div(exp_logits.sum(axis=1), axis=0).to_numpy(), abs=1e-5)
    assert model.predict(rows).match_count.notna().all()


def test_random_labels_give_probabilities_near_the_prior():
    table = make_shipments(1500, 0).assign(fate=np.random.default_rng(1).choice(["k0", "k1"], 1500))
    probabilities = awps.fit(table, "fate").predict(make_shipments(1500, 2)).positive_probability
    assert probabilities.std() < 0.1


@pytest.mark.parametrize("seed", [0, 1])
def test_a_pure_interaction_among_many_columns_is_found(seed):
    table = pd.DataFrame(np.random.default_rng(seed).integers(0, 2, (900, 100))).add_prefix("x")
    table["y"] = table.x17 ^ table.x83
    model = awps.fit(table[:700], "y", vote="no", rounds=2, seed=seed, estimate=False)
    assert compute_accuracy(model, table[700:]) > 0.97
