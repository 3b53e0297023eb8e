"""Tables, engine clients, servers and assertions that the test modules share."""

import pytest

pytest.register_assert_rewrite("support.cli", "support.engine_clients", "support.interfaces")
