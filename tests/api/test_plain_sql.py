"""The SQL that an analyst can read and run: the plain query, `training_patterns`, `awps sql` and traces."""

import re
from collections import Counter

import duckdb
import numpy as np
import pandas as pd
import pytest
from support.engine_clients import run_duckdb_cli
from support.frames import assert_frames_equal
from support.models import get_small_options
from support.tables import DATASETS, load_electronics, make_categories, make_customers

import awps_sql as awps

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
ELECTRONICS = DATASETS / "electronics.csv"
FIT = ("fit", "m", ELECTRONICS, "--target", "buys_computer", "--method", "paper")
ACTIONS = ("predict", "scores", "explain", "evaluate", "confusion", "roc", "calibration", "drift")


def make_mixed_table(rows, attributes, classes, values, seed):
    """Categories and a number, all with missing values."""
    table, random = make_categories(rows, attributes, classes, values, seed), np.random.default_rng(seed)
    amount = random.normal(size=len(table)) + 3 * (table.label == "k000")
    return table.assign(amount=amount.mask(random.random(len(table)) < 0.1))


@pytest.mark.parametrize(
    ("method", "seed", "attributes", "classes", "options"),
    [
        ("pmc", 0, 2, 2, {"keep": 3}),
        ("paper", 1, 4, 4, {"binning": "quantile", "keep": 5}),
        ("paper", 2, 7, 3, {"binning": "width", "ranking": "gain"}),
        *((method, 3, 30, 3, {"keep": 31}) for method in ("paper", "pmc")),  # a pattern of several words
    ],
)
def test_the_fast_search_equals_the_plain_query(con, method, seed, attributes, classes, options):
    train, new = (
        make_mixed_table(60, attributes, classes, 3, seed),
        make_mixed_table(150, attributes, classes, 4, seed + 100),
    )
    # Duplicate rows of two classes tie, and `unmatched_row` matches nothing.
    duplicates = train.head(1).assign(**dict.fromkeys(train.columns[:attributes], "twin"))
    train = pd.concat([train, duplicates.assign(label="k000"), duplicates.assign(label="k001")])
    train["amount"] = train.amount if seed % 2 else train.amount.fillna(0)
    unmatched_row = duplicates.assign(**dict.fromkeys(train.columns[:attributes], "stranger"), amount=np.nan)
    con.from_df(pd.concat([new, train, unmatched_row])).create("t")
    model = awps.fit(train, "label", name="m", db=con, method=method, estimate=False, **options)

    plain = con.sql("FROM awps_m.plain('t')").df()
    assert_frames_equal(con.sql(model.sql("plain", "t")).df(), plain)
    predicted_classes, predicted = plain[plain.wins], model.predict("t")
    assert predicted_classes["class"].tolist() == predicted.predicted_label.tolist()
    assert predicted_classes.match_count.tolist() == predicted.match_count.tolist()
    plain = plain.set_index(["row_id", "class"]).sort_index()
    scores = model.scores("t").set_index(["row_id", "class"]).pattern_score
    np.testing.assert_allclose(scores[plain.index], plain.average_pattern_score, atol=1e-9)
    assert scores.drop(plain.index).isna().all()

    # Ties did occur. With an even seed, training has no missing amount for `unmatched_row` to match.
    assert plain.reset_index().duplicated(["row_id", "average_pattern_score", "row_count"]).any()
    assert seed % 2 or predicted_classes.match_count.iloc[-1] == 0


@pytest.mark.parametrize(
    ("method", "options"), [("paper", {"keep": 4}), ("pmc", {"keep": 2}), ("graded", {})]
)
def test_training_patterns_holds_the_training_rows(method, options):
    train = pd.concat([load_electronics(), load_electronics().head(3)])
    model = awps.fit(train, "buys_computer", method=method, **options)
    names = list(model.attributes.query("selected").attribute)
    patterns = model.view("training_patterns")
    assert list(patterns) == ["pattern_id", "class", "row_count", "attribute", "value"]
    wide = patterns.pivot(index=["pattern_id", "class", "row_count"], columns="attribute", values="value")
    actual = [((label, *values), count) for (_, label, count), *values in wide[names].itertuples()]
    expected = Counter(train[["buys_computer", *names]].itertuples(index=False, name=None))
    assert sorted(actual) == sorted(expected.items())


def test_a_training_row_has_the_values_of_its_pattern(con):
    con.from_df(make_customers(80)).create("t")
    model = awps.fit("t", "churned", name="m", db=con, method="paper", binning="quantile", keep=5)
    rows = (
        con.sql("FROM awps_m.new_values('t')").df().pivot(index="row_id", columns="attribute", values="value")
    )
    patterns = model.view("training_patterns").pivot(
        index=["pattern_id", "row_count"], columns="attribute", values="value"
    )
    repeated = patterns.loc[patterns.index.repeat(patterns.index.get_level_values("row_count"))]
    assert sorted(rows.values.tolist()) == sorted(repeated.values.tolist())


@pytest.fixture(scope="module", params=["graded", "paper", "rules", "naive_bayes"])
def model(request):
    with duckdb.connect() as con:
        con.from_df(make_customers(120)).create("training")
        con.from_df(make_customers(30, seed=1)).create("new rows")
        yield awps.fit(
            "training", "churned", name="m", db=con, estimate=False, **get_small_options(request.param)
        )


def test_every_action_runs_unmodified(model):
    con, method = model.connection, model.info["method"]
    extra_actions = ("matches",) * (method in ("graded", "paper")) + ("contributions",) * (method == "graded")
    for action in ACTIONS + extra_actions:
        assert_frames_equal(con.sql(model.sql(action, "new rows")).df(), getattr(model, action)("new rows"))


def test_with_no_source_it_scores_a_made_up_row(model):
    [row] = model.connection.sql(model.sql()).df().to_dict("records")
    input_rows = pd.DataFrame([row])[list(model.attributes.attribute)]
    assert model.predict(input_rows).predicted_confidence[0] == pytest.approx(row["predicted_confidence"])
    for action in ACTIONS[1:] + ("matches", "new_values", "plain") * (model.info["method"] == "paper"):
        assert model.connection.sql(model.sql(action)).fetchall(), action


@pytest.mark.parametrize("source", ['main."new rows"', "SELECT * FROM training WHERE tenure > 60 -- loyal"])
def test_the_source_may_be_a_qualified_name_or_a_select(model, source):
    assert_frames_equal(model.connection.sql(model.sql(source=source)).df(), model.predict(source))


def test_an_unknown_action_names_the_known_ones(model):
    with pytest.raises(awps.OptionError, match='no action "guess"; it has predict, scores'):
        model.sql("guess")


@pytest.mark.parametrize("method", ["paper", "naive_bayes"])
def test_printed_sql_fails_after_a_refit(con, method):
    con.from_df(load_electronics()).create("t")
    model = awps.fit("t", "buys_computer", db=con, method=method)
    actions = ACTIONS + ("matches", "new_values", "plain") * (method == "paper")
    queries = [model.sql(action, "t") for action in actions]
    model.refit("SELECT * FROM t WHERE age <> 'senior'")
    for query in queries:
        with pytest.raises(duckdb.Error, match="is for another fit"):
            con.sql(query).fetchall()
    assert len(con.sql(model.sql("predict", "t")).fetchall()) == 14


def test_the_command_prints_sql_for_a_client(cli, tmp_path):
    cli(*FIT)
    database = tmp_path / "awps.duckdb"
    run_duckdb_cli(database, f"CREATE TABLE t AS FROM '{ELECTRONICS}'")
    assert len(run_duckdb_cli(database, cli("sql", "m").stdout, "-readonly")) == 1
    actual = run_duckdb_cli(database, cli("sql", "m", "scores", "--source", "t").stdout, "-readonly")
    with awps.load("m", database) as model:
        expected = model.scores("t")
    columns = ["row_id", "class", "probability", "is_predicted"]
    assert_frames_equal(pd.DataFrame(actual)[columns], expected[columns])
    assert "no action" in cli("sql", "m", "guess", status=1).stderr


def read_trace(trace):
    """Each statement of a trace, with its stage."""
    _, *parts = re.split(r"\n-- (\S+): \d+\.\d{4} s\n", trace.read_text(encoding="utf-8"))
    return [(stage, text.strip("\n ;")) for stage, text in zip(parts[::2], parts[1::2], strict=True)]


@pytest.mark.parametrize(
    ("operation", "stage"),
    [("fit", "rank/counts"), ("refit", "rank/counts"), ("predict", "predict"), ("compare", "training/folds")],
)
def test_a_trace_has_every_statement_that_duckdb_logs(con, tmp_path, operation, stage):
    con.from_df(load_electronics()).create("t")
    model, trace = awps.fit("t", "buys_computer", db=con, method="paper"), tmp_path / "trace.sql"
    operations = {
        "fit": lambda: awps.fit("t", "buys_computer", db=con, method="paper", trace=trace),
        "refit": lambda: model.refit(trace=trace),
        "predict": lambda: model.predict("t", trace=trace),
        "compare": lambda: awps.compare("t", "buys_computer", db=con, methods="paper", folds=2, trace=trace),
    }
    con.execute("CALL enable_logging('QueryLog', storage = 'memory')")
    operations[operation]()
    logged = con.execute("SELECT message FROM duckdb_logs WHERE message NOT LIKE '%duckdb_logs%'").fetchall()
    trace_stages, statements = zip(*read_trace(trace), strict=True)
    assert stage in trace_stages
    assert len(logged) > 5
    # One entry may hold several statements.
    traced = "\n".join(statements)
    assert not [text[:100] for (text,) in logged if text.strip("\n ;") not in traced]

    before = trace.read_bytes()
    model.predict("t")
    assert trace.read_bytes() == before


def test_the_commands_trace_and_replace_an_earlier_trace(cli, tmp_path):
    def trace_stages(*command):
        cli(*command, "--trace", "trace.sql")
        return {stage for stage, _ in read_trace(tmp_path / "trace.sql")}

    assert "saving" in trace_stages(*FIT)
    assert trace_stages("predict", "m", ELECTRONICS) & {"saving", "predict"} == {"predict"}
    assert "saving" in trace_stages("refit", "m")
    assert "training/folds" in trace_stages("compare", *FIT[2:5], "--methods", "paper", "--folds", 2)


def test_a_trace_never_replaces_another_file(con, tmp_path):
    (source := tmp_path / "rows.csv").write_bytes(ELECTRONICS.read_bytes())
    model = awps.fit(source, "buys_computer", db=con, method="paper")
    for operation in (
        lambda trace: awps.fit(source, "buys_computer", db=con, trace=trace),
        lambda trace: awps.compare(source, "buys_computer", trace=trace),
        lambda trace: model.refit(trace=trace),
        lambda trace: model.predict(source, trace=trace),
    ):
        with pytest.raises(awps.ExistsError, match="is not a trace"):
            operation(source)
        for path in (tmp_path, tmp_path / "absent" / "trace.sql"):
            with pytest.raises(awps.OptionError, match="cannot write the trace"):
                operation(path)
    assert source.read_bytes() == ELECTRONICS.read_bytes()
    assert len(awps.models(con)) == 1
