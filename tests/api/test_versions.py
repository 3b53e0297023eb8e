"""Earlier versions are kept, named, listed, rolled back to and renamed, on every engine."""

import json
import shutil

import duckdb
import pandas as pd
import pytest
from support.versions import NEW, build_month_query, fit_month, get_learned_month, list_versions

import awps_sql as awps


@pytest.fixture(scope="module")
def database_template(tmp_path_factory):
    with duckdb.connect(path := tmp_path_factory.mktemp("template") / "shop.duckdb") as con:
        fit_month(con, 1).refit(build_month_query(2)).refit(build_month_query(3))
    return path


@pytest.fixture
def con(database_template, tmp_path):
    with duckdb.connect(shutil.copy(database_template, tmp_path)) as connection:
        yield connection


@pytest.fixture
def model(con):
    """Version 3 is current."""
    return awps.load("m", con)


def list_tables(con):
    return {name for (name,) in con.execute("SELECT table_name FROM duckdb_tables()").fetchall()}


def test_model_lifecycle(engine_client):
    model = fit_month(engine_client.db, 1, name="life")
    engine_client.execute("CREATE VIEW life_classes AS SELECT * FROM awps_life.classes")
    engine_client.execute("CREATE VIEW life_versions AS SELECT * FROM awps_life.versions")
    first, pinned, current_model = (
        model.predict(NEW),
        awps.load("life@1", engine_client.db),
        awps.load("life", engine_client.db),
    )
    classes = engine_client.fetch_frame("SELECT * FROM life_classes ORDER BY 1")
    model.save_threshold(0.4)
    model.refit(build_month_query(2))
    assert (get_learned_month(current_model), get_learned_month(pinned)) == (2, 1)
    assert list_versions(model) == {1: False, 2: True}
    in_sql = engine_client.fetch_frame("SELECT * FROM life_versions ORDER BY version")
    pd.testing.assert_frame_equal(in_sql, model.versions, check_dtype=False)
    assert list(in_sql.source) == [build_month_query(1), build_month_query(2)] and list(in_sql.threshold) == [
        0.4,
        0.4,
    ]
    assert not engine_client.fetch_frame("SELECT * FROM life_classes ORDER BY 1").equals(classes)
    assert list(awps.models(engine_client.db).name).count("life") == 1

    model.rollback()
    pd.testing.assert_frame_equal(current_model.predict(NEW), first)
    assert engine_client.fetch_frame("SELECT * FROM life_classes ORDER BY 1").equals(classes)
    assert list(
        engine_client.fetch_frame("SELECT is_current FROM life_versions ORDER BY version").is_current
    ) == [
        True,
        False,
    ]

    if engine_client.dialect == "spark":
        with pytest.raises(awps.DatabaseError, match="life_classes"):
            model.rename("afterlife")
    else:
        model.rename("afterlife")
        fit_month(engine_client.db, 3, name="life")
        assert engine_client.fetch_frame("SELECT * FROM life_classes ORDER BY 1").equals(classes)
        awps.drop("life", engine_client.db)
    engine_client.execute("DROP VIEW life_classes")
    engine_client.execute("DROP VIEW life_versions")
    if engine_client.dialect == "spark":
        model.rename("afterlife")
    with pytest.raises(awps.ModelError, match='no model "life"'):
        current_model.predict(NEW)
    assert (get_learned_month(model), get_learned_month(awps.load("afterlife@2", engine_client.db))) == (1, 2)
    awps.drop("afterlife@2", engine_client.db)
    assert list_versions(model) == {1: True}
    with model.engine.open_transaction():
        assert len([name for name in model.engine.list_objects("awps_afterlife") if "labels" in name]) == 1
    awps.drop("afterlife", engine_client.db)
    assert not {"life", "afterlife"} & set(awps.models(engine_client.db).name)


def test_three_are_kept_unless_told_otherwise(con, model):
    model.refit(build_month_query(4)).refit(build_month_query(5))
    assert list(list_versions(model)) == [2, 3, 4, 5]
    assert {name for name in list_tables(con) if "counts" in name} == {
        "counts",
        *(f"counts__v{n}" for n in (2, 3, 4)),
    }
    with pytest.raises(awps.ModelError, match="no longer keeps version 1; it has 2, 3, 4, 5"):
        awps.load("m@1", con)
    assert list(list_versions(fit_month(con, 6, replace=True, keep_versions=1))) == [5, 6]
    assert list(list_versions(model.refit())) == [6, 7]
    assert list(list_versions(model.refit(keep_versions=0))) == [8]
    assert not [name for name in list_tables(con) if "__v" in name]
    assert con.execute(
        "SELECT count(*), count(state), count(notes) FROM awps_m.past_versions"
    ).fetchall() == [(7, 0, 0)]
    with pytest.raises(awps.OptionError, match="keep_versions"):
        model.refit(keep_versions=-1)


@pytest.mark.slow
def test_rollback_never_lands_on_a_version_that_was_rolled_back(con, model):
    for number in (4, 5, 6):
        assert model.refit(build_month_query(number)).info["version"] == number
        assert get_learned_month(model.rollback()) == 3
    assert list_versions(model) == {1: False, 2: False, 3: True, 6: False}
    assert [get_learned_month(model.rollback()) for _ in range(2)] == [2, 1]
    with pytest.raises(awps.ModelError, match=r"no earlier version.*2, 3, 6"):
        model.rollback()
    with pytest.raises(awps.ModelError, match="has no version 9"):
        model.rollback(9)
    assert get_learned_month(model.rollback(to=6)) == get_learned_month(model.rollback(to=6)) == 6
    assert get_learned_month(awps.load("m@2", con).rollback()) == get_learned_month(model) == 2


def test_a_number_is_never_given_twice(con, model):
    model.rollback()
    awps.drop("m@3", con)
    assert list_versions(model.refit()) == {1: False, 2: False, 4: True}
    with pytest.raises(awps.ModelError, match="is the current one"):
        awps.drop("m@4", con)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["paper", "graded"])
def test_a_kept_version_supports_every_action(method):
    con = duckdb.connect()

    def collect_results(model):
        with duckdb.connect() as other:
            other.execute(f"{model.export()}; CREATE TABLE rows AS {NEW}")
            exported = other.sql("FROM awps_m.predict('rows')").df()
        printed = con.sql(model.sql("predict", NEW)).df()
        action_results = [
            getattr(model, action)(build_month_query(1))
            for action in ("predict", "explain", "evaluate", "drift")
        ]
        return [exported, printed, *action_results, model.attributes, model.bins]

    before = collect_results(
        fit_month(con, 1, method=method, **({"rounds": 1} if method == "graded" else {}))
    )
    fit_month(con, 2, replace=True)
    kept = awps.load("m@1", con)
    for actual, expected in zip(collect_results(kept), before, strict=True):
        pd.testing.assert_frame_equal(actual, expected)
    assert method in kept.report(build_month_query(1))
    assert (kept.refit().info["method"], kept.info["version"], kept.name) == (method, 3, "m")


def test_sql_printed_for_a_version_never_scores_with_another(con, model):
    printed = {number: awps.load(f"m@{number}", con).sql("predict", NEW) for number in (2, 3)}
    model.refit(build_month_query(4))
    assert (con.sql(printed[2]).df().predicted_y == "yes").sum() == 2
    with pytest.raises(duckdb.Error, match="another fit"):
        con.sql(printed[3]).df()


def test_each_version_has_its_own_threshold(con, model):
    other = awps.load("m", con)
    model.save_threshold(0.25)
    awps.load("m@1", con).save_threshold(0.75)
    other.predict(NEW)
    assert other.fitted.saved_threshold == 0.25
    assert [row["threshold"] for row in model.list_versions()] == [0.75, None, 0.25]
    assert "took over the threshold 0.25" in model.refit().notes[-1]
    assert model.info["threshold"] == 0.25
    with pytest.raises(awps.ModelError, match="threshold was not saved"):
        other.save_threshold(0.9)
    with pytest.warns(awps.AwpsWarning, match="from 0.25 to 0.75"):
        model.rollback(1)
    with pytest.warns(awps.AwpsWarning, match="from 0.75 to none"):
        assert fit_month(con, 1, positive="no", replace=True).info["threshold"] is None


def test_scored_rows_are_traced_even_to_a_removed_version(con, model):
    awps.load("m@2", con).predict(f"{NEW} WHERE i < 3", into="scored", append=True, key="k")
    model.predict(NEW, into="scored", append=True, key="k")
    model.refit(keep_versions=0)
    traced = "SELECT version, count(*) FROM scored JOIN awps_m.history USING (model_id) GROUP BY 1 ORDER BY 1"
    assert con.execute(traced).fetchall() == [(2, 3), (3, 7)]


def test_a_plain_table_of_scores_is_stamped_on_request(con, model):
    awps.load("m@2", con).predict(NEW, into="scored", stamp=True)
    traced = "SELECT version, count(scored_at) FROM scored JOIN awps_m.versions USING (model_id) GROUP BY 1"
    assert con.execute(traced).fetchall() == [(2, 10)]


def test_names_that_cannot_be_used(con, model):
    fit_month(con, 1, name="other")
    con.execute("CREATE SCHEMA awps_mine")
    for attempt, error in (
        (lambda: fit_month(con, 1, name="new@2"), awps.OptionError),
        (lambda: fit_month(con, 1, name="m@2", replace=True), awps.OptionError),
        (lambda: model.rename("m@7"), awps.OptionError),
        (lambda: model.rename(" "), awps.OptionError),
        (lambda: awps.load("m@2", con).rename("second"), awps.OptionError),
        (lambda: model.rename("OTHER"), awps.ExistsError),
        (lambda: model.rename("mine"), awps.ExistsError),
        (lambda: awps.load("m@0", con), awps.ModelError),
    ):
        with pytest.raises(error):
            attempt()
    assert list(awps.models(con).name) == ["m", "other"] and get_learned_month(model) == 3
    model.rename('a@b "c"')
    assert get_learned_month(awps.load('a@b "c"@2', con)) == 2


def test_rename_rewrites_only_the_references_in_duckdb_views(con, model):
    con.execute(f"""
        CREATE TABLE rows AS {NEW}; CREATE SCHEMA "my place";
        CREATE VIEW "my place"."a view" (n, awps_m) AS
            SELECT count(AWPS_M.classes.class), 'awps_m.é' FROM shop."awps_m".classes;
        COMMENT ON VIEW "my place"."a view" IS 'Ann''s'; COMMENT ON COLUMN "my place"."a view".n IS 'count';
        CREATE TEMPORARY VIEW scored AS FROM awps_m.predict('rows');
        CREATE VIEW aliased AS SELECT awps_m.k FROM rows AS awps_m;
        CREATE MACRO weights() AS TABLE FROM awps_m.attributes
    """)
    with pytest.warns(awps.AwpsWarning, match="macro .*weights"):
        model.rename("n")
    assert con.execute('SELECT n, awps_m FROM "my place"."a view"').fetchall() == [(2, "awps_m.é")]
    assert con.execute("SELECT count(*) FROM scored, aliased WHERE predicted_y = 'yes'").fetchall() == [(30,)]
    comments = "SELECT comment FROM duckdb_views() UNION SELECT comment FROM duckdb_columns()"
    assert {("Ann's",), ("count",)} <= set(con.execute(comments).fetchall())


@pytest.mark.slow
def test_from_the_command_line(cli, tmp_path):
    with fit_month(tmp_path / "awps.duckdb", 1) as model:
        model.refit(build_month_query(2))
    assert "version 3" in cli("refit", "m", "--keep-versions", 1).stdout
    assert 'Version 2 of "m" is current again. Version 3 is kept.' in cli("rollback", "m").stdout
    cli("rename", "m", "n")
    lines = cli("versions", "n").stdout.splitlines()
    assert max(map(len, lines)) <= 100 and [line for line in lines if line.strip().startswith("2 current")]
    assert [row["version"] for row in json.loads(cli("versions", "n@3", "--json").stdout)] == [2, 3]


@pytest.mark.engines
def test_kept_versions_are_no_more_readable_than_the_model(postgres_client):
    def list_readable_tables(role):
        query = f"""
            SELECT relname FROM pg_class WHERE relnamespace = CAST('awps_private' AS REGNAMESPACE)
            AND has_any_column_privilege('{role}', oid, 'SELECT')
        """
        return set(postgres_client.fetch_frame(query).relname)

    model = fit_month(postgres_client.connection, 1, name="private", method="paper")
    postgres_client.execute("""
        CREATE ROLE scorer; CREATE ROLE outsider; GRANT scorer TO analyst;
        GRANT USAGE ON SCHEMA awps_private TO scorer, outsider;
        GRANT SELECT ON ALL TABLES IN SCHEMA awps_private TO scorer;
        GRANT SELECT ON awps_private.versions, awps_private.labels TO outsider;
        ALTER DEFAULT PRIVILEGES IN SCHEMA awps_private GRANT SELECT ON TABLES TO outsider
    """)
    model.refit(build_month_query(2)).rename("renamed").rename("private").rollback()
    assert list_readable_tables("outsider") == {"versions", "labels", "labels__v2"}
    assert list_readable_tables("scorer") == list_readable_tables("analyst")
    postgres_client.execute("SET ROLE scorer")
    assert get_learned_month(awps.load("private@2", postgres_client.connection)) == 2
    postgres_client.execute("RESET ROLE; REVOKE ALL ON awps_private.patterns FROM scorer")
    postgres_client.execute("ALTER TABLE awps_private.kinds ENABLE ROW LEVEL SECURITY")
    fit_month(postgres_client.connection, 3, name="private", replace=True)
    assert list_readable_tables("analyst") >= {"patterns__v1", "patterns__v2"}
    assert not {"patterns__v1", "patterns__v2"} & list_readable_tables("scorer")
    row_security_query = (
        "SELECT relrowsecurity FROM pg_class WHERE oid = CAST('awps_private.kinds__v1' AS REGCLASS)"
    )
    assert list(postgres_client.fetch_frame(row_security_query).relrowsecurity) == [True]
    awps.drop("private", postgres_client.connection)
