from awps_sql.compiler import Sql


def explain_query(engine, query):
    """The rows of a server's EXPLAIN, as texts."""
    return [text for row in engine.fetch_rows(Sql(f"EXPLAIN {query}")) for text in row.values()]
