"""A generated shop, whose customers order at their own rates."""

import awps_sql as awps

TRAINING_ROWS = "SELECT * FROM labels WHERE as_of < DATE '2024-09-01'"
RELATED = [
    awps.Lookup("customers", on="customer_id=id"),
    awps.Events(
        "orders", on="customer_id", time="ordered_at", related=[awps.Details("lines", on="order_id")]
    ),
]


def create_shop(con, customer_count=300):
    """A customer has churned with no order in the 30 days from `as_of`."""
    con.execute(f"""
        CREATE MACRO draw(seed, n) AS md5_number_lower(seed || '/' || n) / 2 ^ 64;
        CREATE TABLE customers AS
        SELECT range AS id, if(draw('plan', id) < 0.5, 'basic', 'plus') AS plan,
            DATE '2023-01-01' + CAST(300 * draw('joined', id) AS INTEGER) AS joined_on
        FROM range({customer_count});
        CREATE TABLE orders AS
        SELECT range AS order_id,
            CAST(floor({customer_count} * draw('customer', range) ^ 2) AS BIGINT) AS customer_id,
            TIMESTAMP '2024-01-01' + to_seconds((300 * 86400 * draw('time', range))::BIGINT) AS ordered_at,
            round(100 * draw('amount', range), 2) AS amount
        FROM range({10 * customer_count});
        CREATE TABLE lines AS
        SELECT range // 2 AS order_id, 1 + range % 3 AS quantity FROM range({20 * customer_count});
        CREATE TABLE labels AS
        SELECT c.id AS customer_id, CAST(d.as_of AS DATE) AS as_of, c.id % 3 AS region, NOT EXISTS (
            FROM orders AS o
            WHERE o.customer_id = c.id AND o.ordered_at BETWEEN d.as_of AND d.as_of + INTERVAL 30 DAY
        ) AS churned
        FROM customers AS c, range(DATE '2024-05-01', DATE '2024-10-01', INTERVAL 1 MONTH) AS d (as_of)
        ORDER BY draw('order', c.id || d.as_of);
        CREATE TABLE latest AS FROM labels WHERE as_of = DATE '2024-09-01';
    """)


def fit_shop(db, source=TRAINING_ROWS, **options):
    defaults = {"method": "naive_bayes", "as_of": "as_of", "related": RELATED}
    return awps.fit(source, "churned", db=db, **defaults | options)
