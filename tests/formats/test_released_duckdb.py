"""Models that a release stored give the same results here. Never rewrite a fixture: add one per release."""

import duckdb
import pytest
from pytest import approx
from reference.graded import softmax
from support.duckdb_release import ACTIONS, FORMAT_2_MODELS, MODELS, open_fixture
from support.frames import assert_frames_equal

import awps_sql as awps
from awps_sql.store import changes
from awps_sql.store.format import FORMAT_VERSION

pytestmark = pytest.mark.filterwarnings("ignore::awps_sql.AwpsWarning")
FORMAT_1, FORMAT_2 = "0.2.0", "0.3.0"
# The quick suite has one model of each layout of tables.
QUICK_MODELS = {FORMAT_1: ("graded", "paper"), FORMAT_2: ("words", "tables_and_vote", "rules", "corrected")}
RELEASED_MODELS = [
    pytest.param(release, name, marks=() if name in QUICK_MODELS[release] else pytest.mark.slow)
    for release, names in ((FORMAT_1, MODELS), (FORMAT_2, MODELS | FORMAT_2_MODELS))
    for name in names
]


@pytest.fixture(scope="module")
def read_only(tmp_path_factory):
    """A read-only connection to each release's database."""
    connections = {}
    for release in (FORMAT_1, FORMAT_2):
        open_release(release, directory := tmp_path_factory.mktemp("released")).close()
        connections[release] = duckdb.connect(directory / "old.duckdb", read_only=True)
    yield connections
    for connection in connections.values():
        connection.close()


def open_release(release, directory):
    return open_fixture(f"release_{release}.duckdb.gz", directory)


def open_model_database(release, name, directory):
    """With only this model, since every change lists all the macros of the database."""
    con = open_release(release, directory)
    schemas = con.sql("SELECT schema_name FROM duckdb_schemas() WHERE schema_name LIKE 'awps%'").fetchall()
    for schema in {schema for (schema,) in schemas} - {f"awps_{name}"}:
        con.execute(f"DROP SCHEMA {schema} CASCADE")
    return con


def assert_table_equals(actual, con, table):
    assert_frames_equal(actual, con.table(table).df(), check_dtype=True)


def assert_predictions_equal(actual, con, name):
    """The releases ranked and worded their reasons differently."""
    expected = con.table(f"predict_{name}").df()
    assert_frames_equal(actual.drop(columns="reasons"), expected.drop(columns="reasons"), check_dtype=True)
    assert actual.reasons.str.contains(' = | has "').any()


def merge_other_conditions(lines):
    """The releases gave a row and class one such line, and not one for each attribute."""
    if "part" not in lines or "contribution" not in lines:
        return lines
    is_other = lines.part == "other conditions"
    groups = lines[is_other].groupby(["row_id", "class"])
    merged = lines.copy()
    merged.loc[is_other, "contribution"] = groups.contribution.transform("sum")
    return merged[~is_other | lines.attribute.isna()].reset_index(drop=True)


def assert_predictions(con, name, version=""):
    assert_predictions_equal(awps.load(name + version, con).predict("new", reasons=2), con, name)


def assert_macro_predictions(con, name):
    assert_predictions_equal(con.sql(f"FROM awps_{name}.predict_reasons('new', 2)").df(), con, name)


def list_formats(con, name):
    columns = "SELECT format_version FROM"
    query = f"{columns} awps_{name}.info UNION {columns} awps_{name}.past_versions"
    return [version for (version,) in con.sql(query).fetchall()]


@pytest.mark.parametrize(("release", "name"), RELEASED_MODELS)
def test_every_action_gives_its_results_read_only(read_only, release, name):
    con = read_only[release]
    model, tables = awps.load(name, con), set(con.sql("SHOW TABLES").df().name)
    assert_predictions(con, name)
    for action in (action for action in ACTIONS if action != "matches" or f"matches_{name}" in tables):
        actual = getattr(model, action)("new")
        if action == "evaluate":
            # Later releases add metrics.
            actual = con.table(f"evaluate_{name}").df()[["metric", "class"]].merge(actual, how="left")
        assert_table_equals(merge_other_conditions(actual), con, f"{action}_{name}")
    if model.fitted.predictor.has_contributions:
        sums = model.contributions("new").pivot_table("contribution", "row_id", "class", "sum").to_numpy()
        expected = (
            con.table(f"scores_{name}").df().pivot(index="row_id", columns="class", values="probability")
        )
        assert (sums if name in ("tree", "forest") else softmax(sums)) == approx(
            expected.to_numpy(), abs=2e-6
        )
    drift = model.drift("new")
    assert set(drift.attribute[~drift.is_prediction]) == set(model.attributes.attribute)


@pytest.mark.parametrize(("release", "name"), RELEASED_MODELS)
def test_an_upgrade_keeps_the_predictions_and_the_info(tmp_path, release, name):
    with open_model_database(release, name, tmp_path) as con:
        model = awps.load(name, con)
        info, attributes = model.info, model.attributes
        model.upgrade()
        assert model.info == info | {"format_version": FORMAT_VERSION}
        assert_frames_equal(con.table(f"awps_{name}.attributes").df(), attributes)
        assert_predictions(con, name)
        assert_macro_predictions(con, name)
        # This fails if the upgrade left an old table behind.
        awps.drop(name, con)


def test_an_upgrade_keeps_versions_and_thresholds_and_runs_once(tmp_path):
    def assert_versions():
        for name, number in (("versioned@1", 1), ("versioned", 2)):
            assert_table_equals(awps.load(name, con).predict("new"), con, f"predict_version_{number}")
        assert awps.load("versioned@1", con).info["threshold"] == 0.2

    with open_model_database(FORMAT_2, "versioned", tmp_path) as con:
        model = awps.load("versioned", con)
        versions = model.versions
        assert_versions()
        with model.engine.open_transaction():
            assert [changes.upgrade(model.engine, "versioned") for _ in range(2)] == [True, False]
        assert_versions()
        assert model.versions.equals(versions)
        assert list_formats(con, "versioned") == [FORMAT_VERSION]


@pytest.mark.parametrize(
    ("change", "name", "version"),
    [
        (lambda model: model.rollback(), "versioned", 1),
        (lambda model: model.rename("moved"), "moved", 2),
        (lambda model: model.save_threshold(0.2), "versioned", 2),
    ],
    ids=["rollback", "rename", "save_threshold"],
)
def test_a_change_upgrades_all_versions(tmp_path, change, name, version):
    with open_model_database(FORMAT_2, "versioned", tmp_path) as con:
        change(awps.load("versioned", con))
        assert list_formats(con, name) == [FORMAT_VERSION]
        assert_table_equals(
            con.sql(f"FROM awps_{name}.predict('new')").df(), con, f"predict_version_{version}"
        )
        other = 3 - version
        assert_table_equals(awps.load(f"{name}@{other}", con).predict("new"), con, f"predict_version_{other}")


def test_a_kept_version_changes_without_an_upgrade(tmp_path):
    with open_model_database(FORMAT_2, "versioned", tmp_path) as con:
        awps.load("versioned@1", con).save_threshold(0.3)
        assert awps.load("versioned@1", con).info["threshold"] == 0.3
        awps.drop("versioned@1", con)
        assert list_formats(con, "versioned") == [2]
        assert_table_equals(con.sql("FROM awps_versioned.predict('new')").df(), con, "predict_version_2")
        awps.drop("versioned", con)


@pytest.mark.parametrize(
    ("release", "name"),
    [
        (FORMAT_1, "paper"),
        *(pytest.param(FORMAT_1, name, marks=pytest.mark.slow) for name in ("graded", "rules", "gated")),
        pytest.param(FORMAT_2, "words", marks=pytest.mark.slow),
    ],
)
def test_a_released_model_is_kept_by_a_refit_and_restored_by_a_rollback(tmp_path, release, name):
    with open_model_database(release, name, tmp_path) as con:
        model = awps.load(name, con)
        keys, [version] = set(model.info), model.list_versions()
        assert (version["version"], version["is_current"], version["threshold"]) == (1, True, None)
        if name == "paper":
            assert model.refit("FROM known LIMIT 100", force=True).info["training_rows"] == 100
        else:
            awps.fit("known", "churned", name=name, db=con, method="naive_bayes", replace=True)
        assert set(awps.load(name, con).info) == keys
        assert not model.predict("new").equals(con.table(f"predict_{name}").df().drop(columns="reasons"))
        assert_predictions(con, name, "@1")
        model.rollback()
        assert_predictions(con, name)
        assert_macro_predictions(con, name)
        assert model.list_versions()[0] == version


@pytest.mark.slow
@pytest.mark.parametrize("release", [FORMAT_1, FORMAT_2])
def test_every_released_model_can_be_dropped(tmp_path, release):
    with open_release(release, tmp_path) as con:
        for name in awps.models(con).name:
            awps.drop(name, con)
        assert awps.models(con).empty


@pytest.mark.parametrize("release", [FORMAT_1, FORMAT_2])
def test_rows_of_awps_fit_give_their_predictions(read_only, macro_con, release):
    for table in ("new", "row_graded", "row_paper"):
        macro_con.from_arrow(read_only[release].table(table).to_arrow_table()).create(table)
    for name in ("row_graded", "row_paper"):
        actual = macro_con.sql(f"FROM awps_predict('{name}', 'new')").df()
        assert_table_equals(actual, read_only[release], f"predict_{name}")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "name"), [(FORMAT_1, "blocks"), (FORMAT_1, "corrected"), (FORMAT_2, "words")]
)
def test_an_export_gives_the_same_predictions(read_only, con, release, name):
    for table in ("new", f"predict_{name}"):
        con.from_df(read_only[release].table(table).df()).create(table)
    con.execute(awps.load(name, read_only[release]).export(with_training_rows=True))
    assert_macro_predictions(con, name)
    assert list_formats(con, name) == [FORMAT_VERSION]


def test_released_rules_export_as_a_select(read_only):
    con = read_only[FORMAT_1]
    actual = con.sql(awps.load("rules", con).export(select="new")).df()
    assert_frames_equal(actual, con.table("predict_rules").df().drop(columns="reasons"), check_dtype=True)


def test_a_model_of_format_2_keeps_its_tokenizer(read_only, con):
    """Unspaced text was one word, and the new tokenizer would find a known word inside it."""
    rows = read_only[FORMAT_2].table("new").df()
    for model in (original := awps.load("words", read_only[FORMAT_2]), original.copy(con)):
        unspaced, unknown, known = (
            list(model.predict(rows.assign(note=note)).positive_probability)
            for note in ("好cancel", "zzzzz", "cancel")
        )
        assert unspaced == unknown != known


def test_a_rejected_refit_leaves_the_old_format(tmp_path):
    """Format 1 has no AUC, so a good model of a rare class may have the baseline's accuracy."""
    with open_model_database(FORMAT_1, "naive_bayes", tmp_path) as con:
        con.execute("UPDATE awps_naive_bayes.info SET estimated_accuracy = baseline_accuracy")
        noise = "SELECT * REPLACE (CASE WHEN id % 3 = 0 THEN 'yes' ELSE 'no' END AS churned) FROM known"
        with pytest.raises(awps.NotBetterError, match="may rank well"):
            awps.load("naive_bayes", con).refit(noise)
        assert awps.load("naive_bayes", con).info["format_version"] == 1


def test_a_users_view_named_versions_is_not_replaced(tmp_path):
    with open_release(FORMAT_1, tmp_path) as con:
        con.execute("CREATE VIEW awps_paper.versions AS SELECT 1 AS mine")
        with pytest.raises(awps.ModelError, match='your "versions"'):
            awps.load("paper", con).upgrade()


@pytest.mark.slow
def test_the_first_release_gives_its_predictions_before_and_after_an_upgrade(tmp_path):
    with open_release("0.1.0", tmp_path) as con:
        names = list(awps.models(con).name)
        assert {"graded", "blocks", "paper", "rules", "ensemble"} <= set(names)
        for name in names:
            assert_table_equals((model := awps.load(name, con)).predict("new"), con, f"scored_{name}")
            model.upgrade()
            assert_table_equals(model.predict("new"), con, f"scored_{name}")


def test_the_upgrade_command_reports_both_formats_once(cli, tmp_path):
    open_model_database(FORMAT_1, "paper", tmp_path).close()
    first, second = (cli("upgrade", "paper", "--db", "old.duckdb") for _ in range(2))
    assert f"from format 1 to format {FORMAT_VERSION}" in first.stdout + first.stderr
    assert "already" in second.stdout + second.stderr
    with duckdb.connect(tmp_path / "old.duckdb") as con:
        assert_macro_predictions(con, "paper")
