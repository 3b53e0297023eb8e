"""The stages of `contributions`, on literal rows."""

from collections import Counter

import numpy as np
from pytest import approx
from reference.contributions import attribute_leaf, format_number
from support.stage_rows import create_table, fetch_rows

from awps_sql.engines import connect
from awps_sql.pipeline import QueryRunner

# The attribute of each split. The trees differ in depth, and the last has no split.
TREES = [[3], [1, 2], [2, 1, 2, 4], [4, 3, 2, 1, 3, 5], []]


def test_shapley_values_equal_the_reference(run):
    random = np.random.default_rng(0)
    leaves = [
        [
            (int(random.choice([0, 0, 1, 5])), float(random.integers(-99, 99)) / 64)
            for _ in range(2 ** len(tree))
        ]
        for tree in TREES
    ]
    rows = [(t, index, 1, *leaf) for t, tree in enumerate(leaves) for index, leaf in enumerate(tree)]
    logits = create_table(run, "tree_id leaf_index class_id row_count logit", rows)
    splits = [(t, depth, attribute) for t, tree in enumerate(TREES) for depth, attribute in enumerate(tree)]
    terms = run.inline(
        "methods/boosting/predict/shapley_terms",
        tree_splits=create_table(run, "tree_id depth attribute_id", splits),
        leaf_values=logits,
    )
    values = run.inline(
        "methods/boosting/predict/leaf_shapley_values",
        leaf_logits=logits,
        shapley_terms=terms,
        target_leaves=logits,
    )
    actual = {
        (r["tree_id"], r["leaf_index"], r["attribute_id"]): r["contribution"] for r in fetch_rows(run, values)
    }
    expected = {
        (t, index, attribute): part
        for t, index, *_ in rows
        for attribute, part in attribute_leaf(TREES[t], leaves[t], index).items()
    }
    assert actual == approx(expected, abs=2e-6)


def test_an_absent_coefficient_is_zero(run):
    # Value 2 has no coefficients, value 1 has none for class 3, and attribute 2 has none at all.
    contributions = run.inline(
        "methods/shared/value_contributions",
        codes=create_table(run, "row_id attribute_id value_id", [(1, 1, 1), (1, 2, 3), (2, 1, 2), (2, 2, 0)]),
        targets=create_table(run, "row_id class_id", [(row, k) for row in (1, 2) for k in (1, 2, 3)]),
        coefficients=create_table(run, "value_id class_id coefficient", [(1, 1, 4.0), (1, 2, -1.0)]),
        intercepts=create_table(run, "class_id intercept", [(1, 1.0), (2, 2.0), (3, 6.0)]),
        counts=create_table(run, "attribute_id value_id row_count", [(1, 1, 1), (1, 2, 3), (2, 3, 4)]),
        class_count=3,
    )
    sums = Counter()
    for row in fetch_rows(run, contributions):
        sums[row["row_id"], row["class_id"]] += row["contribution"]
    # The logits are (5, 1, 6) and (1, 2, 6), less their means.
    assert [sums[key] for key in sorted(sums)] == approx([1, -3, 2, -2, -1, 3])


def test_numbers_are_formatted_alike_on_every_engine(engine_client):
    random = np.random.default_rng(0)
    expected = {
        **{"100.23574": "100.2", "123456.7": "123457", "0.000123456": "0.0001235", "9.99996": "10"},
        **{"-0.0": "0", "1000": "1000", "0.001": "0.001", "1.50": "1.5", "-1e-320": "0", "-inf": "-inf"},
        **{"1234567890123456": "1234567890123456", "2.5e25": "25" + "0" * 24, "1e-30": "0." + "0" * 29 + "1"},
        **{str(x): format_number(x) for x in random.normal(size=60) * 10.0 ** random.integers(-9, 13, 60)},
    }
    engine = connect(engine_client.db)
    run = QueryRunner(engine.sql)
    texts = create_table(run, "raw_value", [[text] for text in expected])
    parsed = run.materialize_query(
        "parsed",
        t"""SELECT raw_value, parse_number(raw_value) AS number, FALSE AS is_missing,
        '' AS own_text, '' AS bin FROM {texts} AS t""",
    )
    query = run.build_query(run.render("predict/own_values", parsed_values=parsed))
    actual = engine_client.fetch_frame(query)
    engine.close()
    assert dict(zip(actual.raw_value, actual.own_value, strict=True)) == expected
