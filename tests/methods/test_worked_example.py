"""Every number of the paper's Tables 1 to 9."""

import pytest
from pytest import approx
from support.tables import load_electronics, make_electronics_samples

import awps_sql as awps


@pytest.fixture(scope="module")
def model():
    return awps.fit(load_electronics(), "buys_computer", method="paper")


def test_table_score_and_entropy(model):
    assert model.entropy.iloc[0].to_dict() == approx({"entropy": 0.940286, "score": 0.722525}, abs=1e-6)
    assert model.classes.values.tolist() == [["yes", 9, approx(9 / 14)], ["no", 5, approx(5 / 14)]]


def test_scores_ranks_and_weights(model):
    attributes = model.attributes
    assert list(attributes.attribute) == ["age", "income", "credit_rating", "student"]
    assert list(attributes.score) == approx([0.504767, 0.479096, 0.354854, 0.340608], abs=1e-6)
    assert list(attributes.information_gain) == approx([0.2467, 0.0292, 0.0481, 0.1518], abs=1e-4)
    assert list(attributes["rank"]) == [1, 2, 3, 4]
    assert list(attributes.weight) == approx([0.4, 0.3, 0.2, 0.1])
    assert list(attributes.selected) == [True, True, True, False]


def test_average_pattern_scores(model):
    scores = model.scores(make_electronics_samples())
    assert list(scores["class"]) == ["yes", "no"] * 2
    assert list(scores.pattern_score) == approx([0.60, 0.55, 0.58, 0.50])
    assert list(model.predict(make_electronics_samples()).predicted_buys_computer) == ["yes", "yes"]


def test_matches_are_tables_7_and_8(model):
    matches = model.matches(make_electronics_samples())
    rows = matches.loc[matches.index.repeat(matches.row_count)]
    assert set(rows.match_count) == {2}
    actual = rows.groupby(["row_id", "class"]).pattern_score.apply(lambda scores: sorted(scores.round(9)))
    assert actual.to_dict() == {
        (1, "no"): [0.5, 0.6],
        (1, "yes"): [0.5, 0.6, 0.7],
        (2, "no"): [0.5],
        (2, "yes"): [0.5, 0.5, 0.6, 0.6, 0.7],
    }
    assert matches.pattern[0] == "age=youth; income=low; credit_rating=fair"


def test_a_row_number_would_win_and_is_left_out():
    numbered = load_electronics().assign(n=range(1, 15))
    assert any('Left out "n"' in note for note in awps.fit(numbered, "buys_computer", method="paper").notes)
    best = awps.fit(numbered, "buys_computer", method="paper", include="n", binning="none").attributes.iloc[0]
    assert (best.attribute, best.score) == ("n", approx(0.687, abs=1e-3))


@pytest.mark.parametrize(
    ("options", "selected"),
    [
        ({"keep": 1}, ["age"]),
        ({"min_score": 0.4}, ["age", "income"]),
        ({"ranking": "gain"}, ["age", "student", "credit_rating"]),
    ],
)
def test_selection_options(options, selected):
    attributes = awps.fit(load_electronics(), "buys_computer", method="paper", **options).attributes
    assert list(attributes.attribute[attributes.selected]) == selected
