"""Scores a table through each interface of an engine, for tests that compare them all with one result."""

from itertools import count

import numpy as np
import pytest

import awps_sql as awps
from support.models import FAST_OPTIONS

_copy_numbers = count()


def copy_model(model, engine_client, **options):
    """A copy is faster than a fit on a server."""
    return model.copy(engine_client.db, new_name=f"copy_{next(_copy_numbers)}", **options)


def list_scorers(engine_client, model, table):
    """Functions that give the positive probabilities, in the order of the table's `id`."""
    # Spark takes several times as long to plan the printed query, which has the same expressions.
    queries = [] if engine_client.dialect == "spark" else [model.sql("predict", table)]
    if engine_client.dialect == "duckdb":
        queries += [f"FROM awps_{model.name}.predict('{table}')", model.export(select=table)]
    elif engine_client.dialect == "postgres":
        queries += [
            f"SELECT (input_row).id, positive_probability FROM awps_{model.name}.predict(NULL::{table})"
        ]
    fetchers = [
        lambda: model.predict(table),
        *(lambda query=query: engine_client.fetch_frame(query) for query in queries),
    ]
    return [
        lambda fetch=fetch: fetch().sort_values("id").positive_probability.to_numpy() for fetch in fetchers
    ]


def assert_probabilities(engine_client, model, table, expected):
    for score in list_scorers(engine_client, model, table):
        np.testing.assert_allclose(score(), expected, atol=1e-9, rtol=0)


def assert_rejected(engine_client, model, table, message):
    for score in list_scorers(engine_client, model, table):
        with pytest.raises(Exception, match=message):
            score()


def compute_probabilities(training_rows, target, rows=None, **options):
    with awps.fit(training_rows, target, **FAST_OPTIONS | options) as model:
        return model.predict(training_rows if rows is None else rows).positive_probability.to_numpy()
