"""A user's object in a model's schema blocks a refit or a drop, and is preserved."""

import pytest

import awps_sql as awps
from awps_sql.errors import ModelError

ROWS = "SELECT i % 9 AS k, i % 9 > 4 AS y FROM generate_series(1, 40) AS s (i)"
# Each object's CREATE statement, and its DROP statement, which fails if the object is gone.
ON_BOTH = [
    ("CREATE SEQUENCE awps_m.mine", "DROP SEQUENCE awps_m.mine"),
    ("CREATE TYPE awps_m.mine AS ENUM ('a')", "DROP TYPE awps_m.mine"),
    ("CREATE INDEX mine ON awps_m.counts (value_id)", "DROP INDEX awps_m.mine"),
    ("CREATE VIEW awps_m.mine AS SELECT 1 AS x", "DROP VIEW awps_m.mine"),
]
ON_DUCKDB = [
    ("CREATE MACRO awps_m.mine(x) AS x + 1", "DROP MACRO awps_m.mine"),
    ("CREATE MACRO awps_m.mine() AS TABLE SELECT 1", "DROP MACRO TABLE awps_m.mine"),
    ("CREATE SCHEMA awps_m.mine", "DROP SCHEMA awps_m.mine"),
    (
        "CREATE TABLE log (x INTEGER); CREATE TRIGGER mine AFTER INSERT ON awps_m.counts"
        " FOR EACH STATEMENT INSERT INTO log VALUES (1)",
        "DROP TRIGGER mine ON awps_m.counts",
    ),
]
ON_POSTGRES = [
    ("CREATE FUNCTION awps_m.mine() RETURNS int RETURN 1", "DROP FUNCTION awps_m.mine"),
    ("CREATE FUNCTION awps_m.predict(int) RETURNS int RETURN 1", "DROP FUNCTION awps_m.predict(int)"),
    ("CREATE POLICY mine ON awps_m.counts USING (true)", "DROP POLICY mine ON awps_m.counts"),
    (
        "CREATE TRIGGER mine BEFORE UPDATE ON awps_m.counts"
        " FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
        "DROP TRIGGER mine ON awps_m.counts",
    ),
]


def assert_all_are_kept(con, objects):
    options = {"name": "m", "db": con, "method": "naive_bayes", "estimate": False}
    model = awps.fit(ROWS, "y", **options)
    for create_statement, drop_statement in objects:
        con.execute(create_statement)
        for call in (
            model.refit,
            lambda: awps.fit(ROWS, "y", replace=True, **options),
            lambda: awps.drop("m", con),
        ):
            with pytest.raises(ModelError, match=r"also holds your .*(mine|predict\(integer)"):
                call()
        con.execute(drop_statement)
    model.refit()
    awps.drop("m", con)


def test_on_duckdb(con):
    assert_all_are_kept(con, ON_BOTH + ON_DUCKDB)


@pytest.mark.engines
def test_on_postgres(postgres_url):
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as con:
        assert_all_are_kept(con, ON_BOTH + ON_POSTGRES)
