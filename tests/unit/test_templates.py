"""A t-string's values reach the engine as literals or quoted names, never as syntax."""

import pytest

from awps_sql.compiler import DIALECTS, Sql
from awps_sql.engines import connect

SQL = DIALECTS["duckdb"]()
TEXTS = [
    "it's",
    'a "b" `c`',
    "back\\slash\\",
    "a\r\nb\t",
    "'; SELECT 1; --",
    "$p0 ${x} {x} %s",
    "⟦p0⟧ ⟪0⟫",
    "",
]


@pytest.mark.parametrize("method", ["render", "translate"])
def test_literals_and_names_round_trip(engine_client, method):
    engine, name = connect(engine_client.db), 'a "b" `c`.d'
    with engine.open_transaction():
        render = getattr(engine.sql, method)
        for text in TEXTS:
            assert engine.fetch_rows(render(t"SELECT {text} AS x")) == [{"x": text}]
        assert engine.fetch_rows(render(t"SELECT 5 -{-2} AS x")) == [{"x": 7}]
        assert engine.fetch_rows(t"SELECT 1 AS {name:name}") == [{name: 1}]
    engine.close()


def test_only_sql_is_inserted_verbatim():
    text = "a + 1"
    assert SQL.render(t"{Sql(text)}, {text}, {text:name}") == """a + 1, 'a + 1', "a + 1\""""


def test_templates_nest_and_a_list_is_comma_separated():
    condition = t"x IN ({[1, "it's", None]})"
    assert SQL.render(t"WHERE {condition}") == "WHERE x IN (1, 'it''s', NULL)"


def test_translate_uses_the_dialect_and_render_does_not():
    sql = DIALECTS["postgres"]()
    assert sql.render(t"a // {2}") == "a // 2"
    assert "CAST(a AS BIGINT) / CAST(2 AS BIGINT)" in sql.translate(t"a // {2}")
