"""The stages of feature selection, against loops over literal rows."""

from math import exp, log
from random import Random

import pytest
from support.stage_rows import create_table, fetch_rows


def test_tiers_follow_the_variance_of_each_attributes_coefficients(run):
    # By attribute: the shares and coefficients of its values. The last has no coefficients.
    values = {1: [(0.99, 0.1), (0.01, 5.0)], 2: [(0.5, 1.0), (0.5, -1.0)], 3: [(0.5, 0.6), (0.5, -0.6)]}
    rows = [(10 * a + n, a, *value) for a in values for n, value in enumerate(values[a])]
    tiers = run.inline(
        "methods/graded/selection/tiers",
        bin_ordinals=create_table(
            run, "value_id attribute_id share", [*(row[:3] for row in rows), (40, 4, 1.0), (50, 5, 1.0)]
        ),
        coefficients=create_table(run, "value_id coefficient", [(row[0], row[3]) for row in rows]),
        min_attributes=1,
        tier_ratio=2.0,
    )
    assert {r["attribute_id"]: r["tier"] for r in fetch_rows(run, tiers)} == {2: 0, 3: 1, 1: 2, 4: 2, 5: 3}


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("tolerance", [0.0, 0.3])
def test_the_fewest_tiers_within_the_tolerance_are_kept(run, class_count, tolerance):
    random, classes, attributes = Random(class_count), range(1, class_count + 1), range(1, 7)
    outputs = classes[1:] if class_count == 2 else classes
    intercepts = {k: random.gauss(0, 1) * (k in outputs) for k in classes}
    coefficients = {
        (10 * a + n, k): random.gauss(0, 1) for a in attributes for n in range(3) for k in outputs
    }

    def compute_logits(values):
        return {k: intercepts[k] + sum(coefficients.get((v, k), 0) for v in values) for k in classes}

    rows = [[10 * a + random.randrange(3) for a in attributes] for _ in range(600)]
    # The first three attributes decide the class of a heavy row, and all six that of a light one.
    weights = [random.choice([0.01, 0.01, 2.0]) for _ in rows]
    causes = [row[:3] if weight > 1 else row for row, weight in zip(rows, weights, strict=True)]
    labels = [random.choices(classes, [exp(x) for x in compute_logits(row).values()])[0] for row in causes]
    losses = {
        count: sum(
            weight * (log(sum(map(exp, logits.values()))) - logits[label])
            for logits, label, weight in zip(
                (compute_logits(row[:count]) for row in rows), labels, weights, strict=True
            )
        )
        for count in attributes
    }
    kept_count = min(count for count in losses if losses[count] <= (1 + tolerance) * min(losses.values()))
    assert (kept_count == 3) == (tolerance == 0)

    unused = run.inline(
        "methods/graded/selection/unused_attributes",
        tiers=create_table(run, "attribute_id tier", [(a, a - 1) for a in attributes]),
        interacting_attributes=create_table(run, "attribute_id", [(5,)]),
        coefficients=create_table(
            run, "value_id class_id coefficient", [(*key, x) for key, x in coefficients.items()]
        ),
        intercepts=create_table(run, "class_id intercept", intercepts.items()),
        row_codes=create_table(
            run, "row_id attribute_id value_id", [(n, v // 10, v) for n, row in enumerate(rows) for v in row]
        ),
        validation_rows=create_table(
            run, "row_id class_id weight", zip(range(len(rows)), labels, weights, strict=True)
        ),
        first_class_id=outputs[0],
        is_binary=class_count == 2,
        tolerance=tolerance,
    )
    assert {row["attribute_id"] for row in fetch_rows(run, unused)} == set(attributes[kept_count:]) - {5}
