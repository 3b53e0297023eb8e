"""The stages of a boosting round on small literal rows, against brute-force references."""

from collections import defaultdict
from math import exp
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from support.stage_rows import create_table, fetch_rows

from awps_sql.limits import MAX_TREE_DEPTH, SCORE_SCALE, TREES_PER_WORD
from awps_sql.methods.boosting import leaves as leaf_module
from awps_sql.methods.boosting.growing import TREES_PER_ROUND, add_best_splits, draw_sample
from awps_sql.methods.boosting.leaves import LeafFitter

GRADIENT_COLUMNS = "row_id class_id row_count negative_gradient_0 negative_gradient_1 hessian_0 hessian_1"
MARGIN_COLUMNS = "row_id class_id is_validation target weight margin_0 margin_1"
LEAF_COUNT = 4


def generate_gradients(row_count, class_ids):
    """Most are small, as late in a fit. Their mean is far from 0, so that a biased sum shows."""
    random, rows = Random(0), []
    for row_id in range(1, row_count + 1):
        size = random.choice([0.03, 0.03, 0.1, 0.6])
        for class_id in class_ids:
            gradients = [size * random.uniform(-0.5, 1) for _ in range(2)]
            hessians = [size * random.uniform(0.1, 0.4) for _ in range(2)]
            rows.append((row_id, class_id, int(class_id == class_ids[0]), *gradients, *hessians))
    return rows


def create_scale(run, **columns):
    return create_table(run, " ".join(columns), [columns.values()])


@pytest.mark.parametrize("class_count", [2, 4])
def test_gradients_are_the_derivatives_of_the_weighted_log_loss(run, class_count):
    random, is_binary, margins, expected = Random(0), class_count == 2, [], {}
    class_ids = range(2 if is_binary else 1, class_count + 1)
    for row_id in range(40):
        label, is_validation, weight = random.randint(1, class_count), row_id % 5 == 0, random.uniform(0.2, 3)
        logits = [{k: random.uniform(-4, 4) for k in class_ids} for _ in range(2)]
        totals = [is_binary + sum(map(exp, each.values())) for each in logits]
        weights = np.array([weight * (not is_validation), weight])
        for k in class_ids:
            margins.append((row_id, k, is_validation, int(k == label), weight, logits[0][k], logits[1][k]))
            p = np.array([exp(each[k]) / total for each, total in zip(logits, totals, strict=True)])
            if is_binary or k == label or p.max() > 0.03 / class_count:
                derivatives = [*weights * ((k == label) - p), *weights * p * (1 - p)]
                expected[row_id, k] = approx([int(is_binary or k == label), *derivatives], abs=4e-6)

    actual = run.fetch_rows(
        "methods/boosting/gradients",
        margins=create_table(run, MARGIN_COLUMNS, margins),
        class_counts=create_table(
            run, "class_id share", [(k + 1, 1 / class_count) for k in range(class_count)]
        ),
        is_binary=is_binary,
        pass_count=2,
    )

    names = GRADIENT_COLUMNS.split()[2:]
    assert {(r["row_id"], r["class_id"]): [r[name] for name in names] for r in actual} == expected


def draw_units(run, gradients, class_count, sampling_scale):
    """A row for each tree, and a column for each row_id."""
    row_ids = sorted({row[0] for row in gradients})
    class_counts = create_table(run, "class_id", [(k + 1,) for k in range(class_count)])
    sample = draw_sample(
        run,
        SimpleNamespace(class_counts=class_counts, class_count=class_count),
        create_table(run, GRADIENT_COLUMNS, gradients),
        create_scale(run, sampling_scale=sampling_scale),
        create_table(run, "tree_id tree_seed", [(n, 1000 + 77 * n) for n in range(TREES_PER_ROUND)]),
        create_table(run, "row_id", [(row_id,) for row_id in row_ids]),
        bin_count=1,
    )
    units = np.zeros((TREES_PER_ROUND, len(row_ids)))
    for row in fetch_rows(run, sample):
        assert row["units"] != 0
        units[row["tree_id"], row["row_id"] - 1] = row["units"]
    return units


def test_sampling_rounds_each_gradient_at_random_with_no_bias(run):
    gradients = generate_gradients(2000, [2])
    expected = 5 * np.array([row[3] for row in gradients])
    units = draw_units(run, gradients, 2, 5.0)
    # A tree's sign is arbitrary, but the same for all its rows.
    units *= np.sign(units @ expected)[:, None]

    assert np.abs(units - expected).max() < 1
    assert len({tuple(row) for row in units}) == TREES_PER_ROUND
    for low, high in [(-2, -0.05), (0.05, 0.3), (0.3, 3)]:
        is_included = (low < expected) & (expected <= high)
        assert units[:, is_included].mean() == approx(expected[is_included].mean(), rel=0.1)


def test_each_tree_sees_one_sum_of_the_classes_gradients_with_both_signs(run):
    gradients = generate_gradients(30, [1, 2, 3])
    by_class = 1000 * np.array([row[3] for row in gradients]).reshape(30, 3)

    all_signs = set()
    for units in draw_units(run, gradients, 3, 1000.0):
        signs = np.sign(np.linalg.lstsq(by_class, units)[0])
        assert units == approx(by_class @ signs, abs=1)
        assert set(signs) == {-1, 1}
        all_signs.add(tuple(signs))
    assert len(all_signs) > 2


def compute_partition_gain(rows, bit_offsets, l2_regularization):
    """The sum of G^2 / (N + l2) over the leaves that these splits make of (units, outcomes)."""
    leaves = defaultdict(lambda: np.zeros(2))
    for units, outcomes in rows:
        leaves[tuple(outcomes >> bit & 1 for bit in bit_offsets)] += (units, abs(units))
    return sum(total**2 / (count + l2_regularization) for total, count in leaves.values())


def grow_levels(run, rows_by_tree, l2_regularization, depth, forced_depth=0):
    """(tree_id, depth) -> (bit_offset, gain)."""
    rows = [
        (tree_id, units > 0, abs(units), outcomes)
        for tree_id, tree_rows in enumerate(rows_by_tree)
        for units, outcomes in tree_rows
    ]
    sample = create_table(run, "tree_id is_positive units outcomes", rows)
    candidates = [(n, index < forced_depth) for n in range(len(rows_by_tree)) for index in range(3)]
    levels = run.inline(
        "methods/boosting/growing/roots", candidates=create_table(run, "tree_id is_forced", candidates)
    )
    for _ in range(depth):
        levels = add_best_splits(
            run, sample, levels, create_scale(run, split_l2_regularization=l2_regularization)
        )
    return {(r["tree_id"], r["depth"]): (r["bit_offset"], r["gain"]) for r in fetch_rows(run, levels)}


@pytest.mark.parametrize("l2_regularization", [1.0, 500.0])
def test_each_depth_takes_the_candidate_with_the_highest_split_gain(run, l2_regularization):
    random = Random(0)
    rows_by_tree = [
        [(random.choice([-1, 1]) * random.randint(1, 600), random.getrandbits(60)) for _ in range(80)]
        for _ in range(3)
    ]
    actual = grow_levels(run, rows_by_tree, l2_regularization, depth=4)

    for tree_id, rows in enumerate(rows_by_tree):
        bits = []
        for depth, first_bit in enumerate([0, 5, 10, 0]):
            before = compute_partition_gain(rows, bits, l2_regularization)
            gain, bit = max(
                (compute_partition_gain(rows, [*bits, bit], l2_regularization) - before, bit)
                for bit in range(60)
                if first_bit <= bit % 15 < first_bit + 5
            )
            # Each leaf's gain is rounded down.
            assert actual[tree_id, depth] == (bit, approx(1024 * gain, abs=2**depth))
            bits.append(bit)


@pytest.mark.parametrize(("forced_depth", "expected"), [(0, None), (1, 0)])
def test_a_tree_takes_no_split_that_loses_gain_unless_it_is_forced(run, forced_depth, expected):
    """With equal gradients on both sides, a split only pays the L2 regularization twice."""
    actual = grow_levels(run, [[(50, 0), (50, 1)], [(50, 0), (-50, 1)]], 100.0, 1, forced_depth)
    assert (actual[0, 0][0], actual[1, 0][0]) == (expected, 0)


def create_leaf_fitter(run, class_ids, leaves):
    """The fitter, and the table of `leaves`, which has a row per training row and a column per tree."""
    shifts = MAX_TREE_DEPTH * np.arange(TREES_PER_WORD)
    words = (leaves.reshape(len(leaves), -1, TREES_PER_WORD) << shifts).sum(axis=2).tolist()
    row_leaves = create_table(
        run, "row_id packed_leaves_0 packed_leaves_1", [(n + 1, *row) for n, row in enumerate(words)]
    )
    series = create_table(run, "n", [(n,) for n in range(TREES_PER_ROUND)])
    return LeafFitter(run, series, LEAF_COUNT, class_ids[0], class_ids[-1]), row_leaves


def build_design_matrix(leaves, output_count):
    """A row per training row and class, and a column per leaf_id."""
    one_hot = np.eye(LEAF_COUNT)[leaves].transpose(0, 2, 1).reshape(len(leaves), -1)
    return np.vstack([np.kron(np.eye(output_count), row) for row in one_hot])


@pytest.mark.parametrize("class_ids", [[2], [1, 2, 3]])
def test_leaf_values_minimize_the_quadratic_loss_over_two_krylov_directions(run, class_ids, monkeypatch):
    """That is the definition of two steps of preconditioned conjugate gradients."""
    monkeypatch.setattr(leaf_module, "LEARNING_RATE", 0.5)
    leaves = np.random.default_rng(0).integers(LEAF_COUNT, size=(120, TREES_PER_ROUND))
    gradients, design = (
        generate_gradients(len(leaves), class_ids),
        build_design_matrix(leaves, len(class_ids)),
    )
    row_counts, *columns = np.array([row[2:] for row in gradients]).T
    fitter, row_leaves = create_leaf_fitter(run, class_ids, leaves)

    updates = fitter.fit_updates(
        run,
        create_table(run, GRADIENT_COLUMNS, gradients),
        row_leaves,
        create_scale(run, leaf_l2_regularization=2.0),
    )

    actual = sorted(fetch_rows(run, updates), key=lambda row: row["leaf_id"])
    assert [row["row_count"] for row in actual] == list(design.T @ row_counts)
    for index in range(2):
        hessian = design.T @ (columns[2 + index][:, None] * design) + 2.0 * np.eye(design.shape[1])
        gradient_sums = design.T @ columns[index]
        first = gradient_sums / hessian.diagonal()
        basis = np.column_stack([first, hessian @ first / hessian.diagonal()])
        expected = basis @ np.linalg.solve(basis.T @ hessian @ basis, basis.T @ gradient_sums)
        assert np.abs(expected).max() > 0.1
        values = [row[f"leaf_update_{index}"] for row in actual]
        assert values == approx((0.5 * expected).tolist(), abs=1.5 / SCORE_SCALE)


def test_a_margins_update_is_the_sum_of_its_leaves(run):
    random, class_ids = np.random.default_rng(0), [1, 2, 3]
    leaves = random.integers(LEAF_COUNT, size=(20, TREES_PER_ROUND))
    design = build_design_matrix(leaves, len(class_ids))
    values = random.integers(-512, 512, (design.shape[1], 2)) / SCORE_SCALE
    fitter, row_leaves = create_leaf_fitter(run, class_ids, leaves)
    leaf_updates = [(n + 1, *pair) for n, pair in enumerate(values.tolist())]
    margins = [(row_id, k, False, 0, 1.0, 0.0, 0.0) for row_id in range(1, 21) for k in class_ids]

    updates = fitter.sum_updates(
        run,
        create_table(run, MARGIN_COLUMNS, margins),
        row_leaves,
        create_table(run, "leaf_id leaf_update_0 leaf_update_1", leaf_updates),
    )

    actual = sorted(fetch_rows(run, updates), key=lambda row: (row["row_id"], row["class_id"]))
    assert [[row["update_0"], row["update_1"]] for row in actual] == (design @ values).tolist()


def test_sampled_classes_estimate_the_softmax_denominator_with_no_bias(run):
    logits = np.random.default_rng(0).normal(0, 2, (200, 60))
    margins = [
        (n, k + 1, False, 0, 1.0, x) for n, row in enumerate(logits.tolist()) for k, x in enumerate(row)
    ]
    margins += [(200, 1, False, 1, 1.0, -9.0), (200, 2, False, 0, 1.0, 9.0)]
    rows = run.fetch_rows(
        "methods/linear/sampled_margins",
        margins=create_table(run, "row_id class_id is_validation target weight margin", margins),
        class_count=60,
        seed=0,
    )

    assert any(row["target"] for row in rows)
    totals = np.zeros(201)
    for row in rows:
        totals[row["row_id"]] += exp(row["margin"] + row["margin_offset"])
    assert len(rows) < 18 * 200
    assert (totals[:200] / np.exp(logits).sum(axis=1)).mean() == approx(1, abs=0.02)
