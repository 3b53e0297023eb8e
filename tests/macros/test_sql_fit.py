"""`awps_fit` and the macros that use its models give the results of `awps fit`, with no Python."""

import shutil

import duckdb
import numpy as np
import pandas as pd
import pytest
from support.duckdb_release import open_fixture
from support.engine_clients import run_duckdb_cli
from support.tables import (
    PENGUINS,
    make_categories,
    make_customers,
    make_edge_case_orders,
    make_ledger,
    make_orders,
    make_shipments,
    make_survey,
    make_tickets,
)

import awps_sql as awps
from awps_sql.macros.fit import build_install_script

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")]


@pytest.fixture
def con(macro_con):
    return macro_con


def create_table(con, name, rows):
    con.execute(f"DROP TABLE IF EXISTS {name}")
    con.from_df(rows).create(name)


def fit_macro_and_python(con, target, **options):
    """Fits the table `training` as the row `m`, and as the model that is returned."""
    arguments = "".join(f", {name} := {value!r}" for name, value in options.items())
    con.execute(f"CREATE OR REPLACE TABLE m AS FROM awps_fit('training', '{target}'{arguments})")
    return awps.fit("training", target, db=con, replace=True, **options)


def assert_query_equals(con, query, expected, tolerance=1e-9):
    actual = con.execute(query).df()
    assert len(expected) and actual.drop(columns=expected.columns).isna().all(axis=None)
    pd.testing.assert_frame_equal(
        actual[expected.columns], expected, check_dtype=False, atol=tolerance, rtol=0
    )


def assert_same_predictions(con, model):
    assert_query_equals(con, "FROM awps_predict('m', 'new')", model.predict("new"))


def assert_same_actions(con, model):
    assert_query_equals(
        con, "FROM awps_predict_reasons('m', 'new', reason_count := 2)", model.predict("new", reasons=2)
    )
    for action in ("scores", "explain", "evaluate"):
        assert_query_equals(con, f"FROM awps_{action}('m', 'new')", getattr(model, action)("new"))
    if model.fitted.predictor.has_contributions:
        assert_query_equals(con, "FROM awps_contributions('m', 'new')", model.contributions("new"))
    else:
        with pytest.raises(duckdb.Error, match='method "paper" has no contributions'):
            con.execute("FROM awps_contributions('m', 'new')").fetchall()


def make_edge_case_shipments(classes):
    rows = make_shipments(60, 1, classes)
    rows.loc[:3, "weight"] = [np.nan, -1, 1e6, np.inf]
    rows.loc[4:6, "carrier"] = ["drone", None, " AIR"]
    rows.loc[7, ["weight", "carrier", "sent", "ticket"]] = None
    rows.loc[8, ["sent", "fate"]] = [pd.Timestamp("2031-01-01"), None]
    return rows


def test_boosting_stops_early(con):
    create_table(con, "training", make_shipments(400, 0, 5))
    create_table(con, "new", make_edge_case_shipments(5))
    model = fit_macro_and_python(con, "fate", vote="no")
    assert 2 * 14 < model.fitted.predictor.trees.tree_count < 20 * 14
    assert_same_actions(con, model)


def test_validation_rows_choose_the_vote(con):
    create_table(con, "training", pd.read_csv(PENGUINS))
    create_table(con, "new", pd.read_csv(PENGUINS)[::5])
    model = fit_macro_and_python(con, "sex", rounds=2)
    assert model.fitted.predictor.trees and model.fitted.predictor.vote
    assert_same_actions(con, model)


def test_a_table_too_large_to_try_the_vote(con):
    create_table(con, "training", make_shipments(9_100, 0))
    create_table(con, "new", make_edge_case_shipments(2))
    model = fit_macro_and_python(con, "fate", rounds=1)
    assert model.fitted.predictor.trees.tree_count and not model.fitted.predictor.vote
    assert_same_predictions(con, model)
    options = "threshold := 0.2, top := 7"
    assert_query_equals(
        con, f"FROM awps_evaluate('m', 'new', {options})", model.evaluate("new", threshold=0.2, top=7)
    )


def test_many_classes(con):
    create_table(con, "training", make_ledger(900, 36, 0))
    create_table(con, "new", make_ledger(20, 36, 1))
    model = fit_macro_and_python(con, "account", vote="no", rounds=2)
    assert model.fitted.predictor.trees
    assert_same_actions(con, model)


def test_many_rows_vote_in_partitions(con):
    create_table(con, "training", make_categories(6200, 4, 3, values=9))
    create_table(con, "new", make_categories(40, 4, 3, values=10, seed=1))
    model = fit_macro_and_python(con, "label", rounds=0)
    assert model.fitted.predictor.index.partitions.depth > 1
    assert_same_actions(con, model)


@pytest.mark.parametrize("options", [{}, {"rounds": 0}, {"method": "paper"}])
def test_a_small_table(con, options):
    create_table(con, "training", make_customers(250 if options else 120).reset_index(names="id"))
    create_table(
        con, "new", make_customers(40, seed=1).rename(columns={"tenure": " Tenure", "churned": "Churned"})
    )
    model = fit_macro_and_python(con, "churned", **options)
    expected = model.predict("new", threshold=0.7, min_confidence=0.6)
    assert expected.predicted_churned.isna().any()
    assert_query_equals(
        con, "FROM awps_predict('m', 'new', threshold := 0.7, min_confidence := 0.6)", expected
    )
    if "method" in options:
        assert_same_actions(con, model)


def test_columns_named_like_the_parameters_a_rare_class_and_rows_with_no_label(con):
    names = ["method", "source", "vote", "rounds", "model", "threshold", "top", "label", "row_id", "text"]
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 5, (260, len(names))), columns=names)
    rows["target"] = np.where((rows.method > 2) ^ (rows.vote > 1), "a", "b")
    rows.loc[:2, "target"], rows.loc[5:20, "target"] = "rare", None
    create_table(con, "training", rows)
    create_table(con, "new", rows[:40])
    model = fit_macro_and_python(con, "target", rounds=1, positive="rare")
    assert_same_predictions(con, model)
    assert_query_equals(con, "FROM awps_evaluate('m', 'new')", model.evaluate("new"))


def make_text_shipments(rows, seed, classes):
    """Free text and tags that are more predictive than the other columns."""
    table = make_shipments(rows, seed).join(make_tickets(rows, seed, classes))
    table["tags"] = [[f"tag{n % 31}", f"tag{n % 7}", team][: 1 + n % 3] for n, team in enumerate(table.team)]
    table.loc[:2, "note"] = [None, "qqq jjj", 'it\'s "a"; DROP TABLE x --']
    return table.assign(team=table.team.where(table.fate == "k0", "t0")).drop(columns=["fate", "ticket"])


@pytest.mark.parametrize("options", [{"rounds": 2}, {"rounds": 0, "vote": "yes", "text": ["carrier"]}])
def test_free_text_and_tags(con, options):
    create_table(con, "training", make_text_shipments(500, 0, 2))
    create_table(con, "new", make_text_shipments(40, 1, 2))
    model = fit_macro_and_python(con, "team", **options)
    assert bool(model.fitted.predictor.trees) == bool(options["rounds"])
    assert model.predict("new", reasons=2).reasons.str.contains('note has "').any()
    assert_same_actions(con, model)


@pytest.mark.parametrize("classes", [4, 34])
def test_free_text_alone_with_several_classes(con, classes):
    """The macro rounds its sums class by class."""
    create_table(con, "training", make_tickets(600, 0, classes))
    create_table(con, "new", pd.concat([make_tickets(40, 1, classes), pd.DataFrame({"note": ["qqq"]})]))
    expected = fit_macro_and_python(con, "team", rounds=1).predict("new")
    assert expected.is_outlier.tolist() == [False] * 40 + [True]
    assert_query_equals(con, "FROM awps_predict('m', 'new')", expected, tolerance=0.002)


VISITS = """
    SELECT
        TIMESTAMP '2024-01-01' + to_minutes(range * 7919 % 100000 + {later}) AS seen,
        CAST(seen AS VARCHAR) || '+02' AS seen_as_text,
        TIME '06:00' + to_minutes(range * 31 % 700) AS clock,
        to_minutes(range * 17 % 3000) AS waited,
        CAST(range * 13 % 101 / 4 AS VARCHAR) AS amount_as_text,
        CAST(range % 11 / 10 AS FLOAT) AS share,
        (hour(seen) < 8 OR dayofweek(seen) = 0 OR clock > TIME '16:00') <> (range % 13 = 0) AS y
    FROM range({rows})
"""


@pytest.mark.parametrize("options", [{"rounds": 1}, {"method": "paper"}])
def test_times_and_the_parts_of_dates(con, options):
    con.execute(f"CREATE OR REPLACE TABLE training AS {VISITS.format(rows=500, later=0)}")
    con.execute(f"CREATE OR REPLACE TABLE new AS {VISITS.format(rows=50, later=30_011)}")
    con.execute("UPDATE new SET seen = NULL, seen_as_text = 'n/a' WHERE share = 0")
    model = fit_macro_and_python(con, "y", **options)
    assert {"seen (hour)", "seen (weekday)", "seen_as_text (hour)"} <= set(model.attributes.attribute)
    assert_query_equals(con, "FROM awps_predict_reasons('m', 'new')", model.predict("new", reasons=3))
    con.execute("UPDATE new SET seen_as_text = '31/12/2024'")
    with pytest.raises(duckdb.Error, match='"seen_as_text" holds dates, but has the value "31/12/2024"'):
        con.execute("FROM awps_predict('m', 'new')").fetchall()


def test_derived_attributes(con):
    training = make_orders(1600, 0).astype({"is_lost": "boolean"})
    training.loc[:5, "weight"], training.loc[6:9, "shop"] = 0, None
    training.loc[10, ["price", "is_lost"]] = [1e9, None]
    create_table(con, "training", training)
    create_table(con, "new", make_edge_case_orders().astype({"shop": float}))
    model = fit_macro_and_python(con, "is_lost", rounds=1, vote="no")
    operations = {attribute.operation for attribute in model.fitted.attributes}
    assert {"category", "difference", "ratio"} <= operations
    assert_same_actions(con, model)


def test_feature_selection(con):
    create_table(con, "training", make_survey(400, 0, 45))
    create_table(con, "new", make_survey(40, 1, 45))
    model = fit_macro_and_python(con, "label", rounds=1, vote="yes")
    assert not model.attributes.selected.all()
    assert_same_actions(con, model)


@pytest.mark.parametrize("split", ['whole groups of "customer_id"', "rows together with their copies"])
def test_rows_that_belong_together_are_held_out_together(con, split):
    rows = pd.concat([make_customers(130).reset_index(names="customer_id")] * 2)
    create_table(con, "training", rows if "groups" in split else rows.drop(columns="customer_id"))
    create_table(con, "new", make_customers(40, seed=1))
    model = fit_macro_and_python(con, "churned", rounds=2, vote="yes")
    assert model.info["split"] == split
    assert_same_predictions(con, model)


@pytest.mark.parametrize("method", ["graded", "paper"])
def test_a_model_of_an_earlier_release_gets_the_new_actions(tmp_path, method):
    with open_fixture("release_0.2.0.duckdb.gz", tmp_path) as con:
        awps.install(con)
        con.execute("SET disabled_optimizers = 'projection_pullup'")
        stored_predictions, arguments = con.table(f"predict_row_{method}").df(), f"('row_{method}', 'new')"
        with_reasons = con.execute(f"FROM awps_predict_reasons{arguments}").df()
        metrics = con.execute(f"FROM awps_evaluate{arguments}").df().set_index("metric").value
        lines = con.execute(f"FROM awps_explain{arguments}").df()
    pd.testing.assert_frame_equal(with_reasons.drop(columns="reasons"), stored_predictions, atol=1e-9, rtol=0)
    assert with_reasons.reasons.str.contains("contract = monthly").any()
    assert metrics["accuracy"] == pytest.approx(
        (stored_predictions.churned == stored_predictions.predicted_churned).mean()
    )
    assert lines.row_id.nunique() == len(stored_predictions)


@pytest.fixture(scope="module")
def invalid_input_con(macro_database, tmp_path_factory):
    con = duckdb.connect(shutil.copy(macro_database, tmp_path_factory.mktemp("invalid")))
    con.execute("SET disabled_optimizers = 'projection_pullup'")
    con.execute(
        """CREATE TABLE plain AS SELECT range AS id, range % 7 AS x, range % 2 AS y FROM range(60);
        CREATE TABLE small_model AS FROM awps_fit('plain', 'y', method := 'paper');
        CREATE VIEW two_models AS FROM small_model UNION ALL FROM small_model;
        CREATE TABLE no_model AS FROM small_model LIMIT 0;
        CREATE VIEW twins AS SELECT *, x AS " X" FROM plain;
        CREATE VIEW unlabelled AS SELECT x FROM plain;
        CREATE VIEW labels_alone AS SELECT y FROM plain;
        CREATE VIEW scored AS SELECT *, 1 AS match_count FROM plain;
        CREATE VIEW local_numbers AS SELECT *, x || ',5' AS price FROM plain;
        CREATE VIEW local_dates AS SELECT *, (x + 13) || '/02/2024' AS due FROM plain;
        CREATE VIEW notes AS SELECT *, 'it came late, at stop number ' || id AS note FROM plain;"""
    )
    with con:
        yield con


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("fit('plain', 'id')", "an ID"),
        ("fit('plain', 'nope')", 'no target column "nope"'),
        ("fit('plain', 'y', method := 'magic')", "graded and paper"),
        ("fit('plain', 'y', rounds := 36)", "rounds is a whole number from 0 to 35"),
        ("fit('plain', 'y', vote := true)", "vote is auto, yes or no"),
        ("fit('plain', 'y', method := 'paper', rounds := 3)", "options of the method graded"),
        ("fit('plain', 'y', exclude := ['nope'])", 'no column "nope"'),
        ("fit('unlabelled', 'x')", "no column to learn from"),
        ("fit('twins', 'y')", 'the same name: "x"'),
        ("fit('local_numbers', 'y')", '"price" holds numbers in a local format'),
        ("fit('local_dates', 'y', method := 'paper')", '"due" holds dates in a local format'),
        ("fit('notes', 'y', text := ['x'], categorical := ['X'])", "both text and categorical"),
        ("predict('small_model', 'labels_alone')", 'no column "x"'),
        ("predict('small_model', 'twins')", 'the same name: "x"'),
        ("predict('small_model', 'scored')", "already has a column"),
        ("predict('two_models', 'plain')", "a table of one row, and this has 2"),
        ("scores('no_model', 'plain')", "a table of one row, and this has 0"),
        ("evaluate('small_model', 'unlabelled')", 'no target column "y"'),
    ],
)
def test_invalid_calls_get_a_message(invalid_input_con, call, message):
    with pytest.raises(duckdb.Error, match=message):
        invalid_input_con.execute(f"FROM awps_{call}").fetchall()


def test_the_client_alone_can_install_fit_and_score(tmp_path):
    (tmp_path / "awps.sql").write_text(build_install_script())
    script = f""".read {tmp_path / "awps.sql"}
        CREATE TABLE t AS SELECT range % 3 AS "it's", range % 5 AS key, range % 4 || ',5' AS code,
            range % 3 = 1 AS "la bel" FROM range(60);
        CREATE TABLE m AS FROM awps_fit('t', 'la bel', exclude := ['key'],
            categorical := ['it''s', 'code']);"""
    run_duckdb_cli(tmp_path / "db.duckdb", script)
    query = """SELECT bool_and("la bel" = "predicted_la bel") AS all_right FROM awps_predict('m', 't');"""
    assert run_duckdb_cli(tmp_path / "db.duckdb", query, "-readonly") == [{"all_right": True}]
