import duckdb
import pytest
from support.related import create_shop, fit_shop


@pytest.fixture(scope="session")
def shop_model():
    """Its tests must leave the model and the tables as they are."""
    with duckdb.connect() as connection:
        create_shop(connection)
        yield fit_shop(connection, name="churn")


@pytest.fixture
def shop(con):
    create_shop(con, customer_count=120)
    return con
