import pytest

from awps_sql.engines import connect
from awps_sql.pipeline import EagerRunner


@pytest.fixture
def run(con):
    return EagerRunner(connect(con))
