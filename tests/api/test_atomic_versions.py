"""A refit, a rollback and a rename are atomic: after each statement, exactly one version is current."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import duckdb
import pytest
from support.versions import NEW, build_month_query, fit_month, get_learned_month, list_versions

import awps_sql as awps

# The model's name, its current version, and all its versions.
BEFORE = ("m", 3, (2, 3))
CHANGES = {
    "refit": (lambda model: model.refit(build_month_query(4)), ("m", 4, (3, 4))),
    "rollback": (lambda model: model.rollback(), ("m", 2, (2, 3))),
    "rename": (lambda model: model.rename("n"), ("n", 3, (2, 3))),
}
parametrize_changes = pytest.mark.parametrize(("change", "after"), CHANGES.values(), ids=CHANGES)
YES_ROWS = "SELECT row_count FROM {} WHERE class = 'yes'"


def fit_three_versions(db):
    return fit_month(db, 1, keep_versions=1).refit(build_month_query(2)).refit(build_month_query(3))


def read_state(db, scoring):
    """Asserts that each interface scores with the version that the catalog reports."""
    [name] = awps.models(db).name
    versions = list_versions(model := awps.load(name, db))
    [current] = (number for number in versions if versions[number])
    assert get_learned_month(model) == current
    assert [get_learned_month(awps.load(f"{name}@{number}", db)) for number in versions] == list(versions)
    assert db.execute(scoring.format(name)).fetchall() == [(current,)]
    assert db.execute(YES_ROWS.format("my_classes")).fetchall() == [(10 * current,)]
    return name, current, tuple(versions)


@contextmanager
def trace_statements(model, on_statement):
    """Calls `on_statement` with the stage and the text of each statement, after it has run."""
    model.engine.trace = lambda stage, statement, seconds: on_statement(stage, statement)
    try:
        yield
    finally:
        model.engine.trace = None


def is_write(stage, statement):
    return stage == "saving" and not statement.startswith(("SELECT", "WITH", "--", "SHOW", "DESCRIBE"))


@pytest.mark.slow
@parametrize_changes
def test_on_duckdb(tmp_path, change, after):
    """A snapshot of the files after a statement is the state that a kill would leave."""
    scoring = "SELECT count(*) FROM awps_{}.predict('rows') WHERE predicted_y = 'yes'"
    (live := tmp_path / "live").mkdir()
    snapshots, scored = {}, []

    def on_statement(stage, statement):
        snapshot = tuple((file.name, file.read_bytes()) for file in sorted(live.iterdir()))
        if snapshot not in snapshots:
            snapshots[snapshot] = shutil.copytree(live, tmp_path / str(len(snapshots)))
        if is_write(stage, statement) or statement == "COMMIT":
            scored.extend(scorer.execute("FROM my_answers").fetchall())

    with duckdb.connect(live / "shop.duckdb") as con, con.cursor() as scorer:
        model = fit_three_versions(con)
        con.execute(f"""
            CREATE TABLE rows AS {NEW}; CREATE VIEW my_classes AS FROM awps_m.classes;
            CREATE VIEW my_answers AS {scoring.format("m")}
        """)
        with trace_statements(model, on_statement):
            change(model)
    assert len(scored) > 20 and {count for (count,) in scored} == {3, after[1]}
    states = set()
    for directory in snapshots.values():
        with duckdb.connect(directory / "shop.duckdb") as con:
            states.add(read_state(con, scoring))
    assert states == {BEFORE, after}


@pytest.mark.engines
@parametrize_changes
def test_on_postgres(postgres_url, change, after):
    """A kill leaves the committed state. At every tenth write, the backend is terminated."""
    import psycopg

    scoring = "SELECT count(*) FROM awps_{}.predict(NULL::new_rows) WHERE predicted_y = 'yes'"
    committed = """
        SELECT n.nspname, o.* FROM pg_namespace AS n INNER JOIN (
            SELECT relnamespace, relname, relfilenode, CAST(xmin AS TEXT) FROM pg_class
            UNION ALL SELECT pronamespace, proname, oid, CAST(xmin AS TEXT) FROM pg_proc
        ) AS o ON n.oid = o.relnamespace WHERE n.nspname IN ('awps_m', 'awps_n') ORDER BY 1, 3, 4
    """
    name = f"switching_{after[0]}{after[1]}"
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    url = postgres_url.removesuffix("shop") + name
    with (
        psycopg.connect(url, autocommit=True) as con,
        psycopg.connect(url, autocommit=True) as scorer,
        ThreadPoolExecutor(1) as pool,
    ):
        fit_three_versions(con)
        con.execute(f"CREATE TABLE new_rows AS {NEW}; CREATE VIEW my_classes AS TABLE awps_m.classes")
        before, writes, scores = con.execute(committed).fetchall(), [], []

        def on_statement(stage, statement):
            if not is_write(stage, statement):
                return
            assert con.execute(committed).fetchall() == before
            writes.append(statement)
            # Each attempt gets ten statements further than the last.
            if len(writes) == 1 + 10 * len(scores):
                scores.append(pool.submit(lambda: scorer.execute(scoring.format("m")).fetchall()))
                con.execute("SELECT pg_terminate_backend(%s, 5000)", [model.connection.info.backend_pid])

        while True:
            writes.clear()
            model = awps.load("m", url)
            try:
                with model, trace_statements(model, on_statement):
                    change(model)
                break
            except awps.DatabaseError as error:
                assert "connection to PostgreSQL is lost" in str(error)
            assert scores[-1].result() == [(3,)]
            assert read_state(con, scoring) == BEFORE
        assert len(scores) > 1
        assert read_state(con, scoring) == after


class Killed(BaseException):
    pass


@contextmanager
def kill_after(model, fragment, monkeypatch):
    """No statement runs after the one that contains `fragment`, not even a cleanup."""
    fetch, is_killed = model.engine._fetch_tuples, []

    def fetch_until_killed(statement):
        if is_killed:
            raise Killed
        is_killed.extend([True] * (fragment in statement))
        return fetch(statement)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(model.engine, "_fetch_tuples", fetch_until_killed)
        yield


@pytest.mark.engines
@pytest.mark.slow
def test_on_spark(spark, monkeypatch):
    """With no transaction, a kill leaves just what another session sees at that moment."""
    other, observed_states = spark.newSession(), []

    def on_statement(stage, statement):
        if not is_write(stage, statement):
            return
        states = []
        for name in (name for name in "mn" if other.catalog.tableExists(f"awps_{name}.info")):
            [(current, yes_rows)] = other.sql(
                f"SELECT version, ({YES_ROWS.format(f'awps_{name}.classes')}) FROM awps_{name}.info"
                if name == "m"
                else f"SELECT version, 10 * version FROM awps_{name}.info"
            ).collect()
            assert yes_rows == 10 * current
            versions = list_versions(awps.load(name, other)) if name == "n" else fetch_versions(other)
            assert [number for number in versions if versions[number]] == [current]
            states.append((name, current, tuple(versions)))
        if not observed_states or observed_states[-1] != states:
            observed_states.append(states)
            name, current, versions = states[-1]
            assert get_learned_month(awps.load(name, other)) == current
            assert get_learned_month(awps.load(f"{name}@{versions[0]}", other)) == versions[0]

    model = fit_month(spark, 1, keep_versions=1)
    with trace_statements(model, on_statement):
        model.refit(build_month_query(2)).rollback()
    assert observed_states == [[("m", 1, (1,))], [("m", 2, (1, 2))], [("m", 1, (1, 2))]]

    with kill_after(model, "ALTER VIEW `awps_m`.`info`", monkeypatch):
        model.rollback(2)
    on_statement("saving", "")
    with kill_after(model, "CREATE TABLE `awps_n`.`kinds", monkeypatch):
        model.rename("n")
    assert "n" not in set(awps.models(spark).name)
    with trace_statements(model, on_statement):
        model.rename("n")
    old, new = ("m", 2, (1, 2)), ("n", 2, (1, 2))
    assert observed_states[3:] == [[old], [old, new], [new]]
    awps.drop("n", spark)


def fetch_versions(spark):
    return dict(map(tuple, spark.sql("SELECT version, is_current FROM awps_m.versions").collect()))
