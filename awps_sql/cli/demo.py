"""`awps demo`: a real table and a generated shop, fitted and scored in memory."""

from importlib.resources import files

lazy import duckdb

import awps_sql as awps

from .manage import print_summary
from .printing import print_message, print_table
lazy from ..compiler import Sql
lazy from ..model import Model

# Low customer ids order most often. A customer has churned with no order in the 30 days from `as_of`.
_SHOP_TABLES = """
CREATE MACRO draw(seed, n) AS md5_number_lower(seed || '/' || n) / 2 ^ 64;
CREATE TABLE orders AS SELECT
    CAST(floor(200 * draw('customer', range) ^ 3) AS INTEGER) AS customer_id,
    DATE '2025-01-01' + CAST(floor(270 * draw('day', range)) AS INTEGER) AS ordered_on
FROM range(2500);
CREATE TABLE labels AS SELECT c.customer_id, CAST(d.as_of AS DATE) AS as_of, NOT EXISTS (
    FROM orders AS o
    WHERE o.customer_id = c.customer_id AND o.ordered_on BETWEEN d.as_of AND d.as_of + INTERVAL 29 DAY
) AS churned
FROM range(200) AS c (customer_id),
    range(DATE '2025-05-01', DATE '2025-09-01', INTERVAL 1 MONTH) AS d (as_of);
CREATE VIEW today AS SELECT range AS customer_id, DATE '2025-09-01' AS as_of FROM range(0, 200, 40);
"""


def demo() -> None:
    """Fit and score the Palmer penguins and a generated shop, in memory."""
    _run_penguins()
    _run_shop()


def _run_penguins() -> None:
    print_message(
        "Palmer penguins (Horst, Hill and Gorman; CC0): learn from 2007 and 2008, then score 2009.\n"
    )
    with duckdb.connect() as connection:
        connection.read_csv(str(files("awps_sql.datasets") / "penguins.csv")).create("penguins")
        connection.execute("CREATE VIEW later AS FROM penguins WHERE year = 2009")
        model = awps.fit(
            "FROM penguins WHERE year < 2009", "species", name="penguins", db=connection, exclude="year"
        )
        _print_results(
            model,
            "FROM awps_penguins.importance",
            "SELECT island, bill_length_mm, species, predicted_species, predicted_confidence"
            " FROM awps_penguins.predict('later') QUALIFY row_number() OVER () % 15 = 1",
            "SELECT metric, value FROM awps_penguins.evaluate('later') WHERE class IS NULL",
        )


def _run_shop() -> None:
    print_message(
        "\nA generated shop: learn who churns from raw orders, as they were on each label's date.\n"
    )
    with duckdb.connect() as connection:
        connection.execute(_SHOP_TABLES)
        orders = awps.Events("orders", on="customer_id", time="ordered_on")
        model = awps.fit(
            "labels", "churned", name="churn", db=connection, as_of="as_of", related=[orders], vote="no"
        )
        _print_results(
            model,
            "SELECT customer_id, as_of, positive_probability, reasons"
            " FROM awps_churn.predict_reasons('today', 1)",
        )


def _print_results(model: Model, *queries: str) -> None:
    print_summary(model)
    for query in queries:
        print_table(model.engine.fetch_rows(Sql(query)), f"{query};")
