"""The score tests of derived attributes, against brute-force references."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from support.stage_rows import create_table, fetch_rows

from awps_sql.encoding.arithmetic import render_any_operation

ROW_COUNT = 240


def create_residuals(run, residuals):
    rows = [(row + 1, "linear", k, float(g), 0.25) for (row, k), g in np.ndenumerate(residuals)]
    return create_table(run, "row_id baseline output_number residual variance", rows)


def create_cells(run, columns, groups):
    rows = [
        (row + 1, int(groups[row]), number, None if np.isnan(value) else float(value))
        for number, column in enumerate(columns, 1)
        for row, value in enumerate(column)
    ]
    return create_table(run, "row_id group_id attribute_id number", rows)


@pytest.mark.parametrize("is_binary", [True, False])
def test_residuals(run, is_binary):
    rng, class_ids = np.random.default_rng(0), np.array([1, 2, 2, 1] if is_binary else [1, 2, 3, 2])
    logits, weights = rng.normal(size=(4, class_ids.max())), np.array([0.5, 1, 2, 0.5])
    logits[:, 0] *= not is_binary
    margins = [
        (row + 1, k + 1, int(class_ids[row] == k + 1), float(logit))
        for (row, k), logit in np.ndenumerate(logits)
        if k or not is_binary
    ]
    stage = run.inline(
        "encode/derived/residuals",
        margins=create_table(run, "row_id class_id target margin", margins),
        sample=create_table(run, "shuffle_rank weight", enumerate(weights.tolist(), 1)),
        is_binary=is_binary,
        max_outputs=2,
    )
    targets = np.eye(class_ids.max())[class_ids - 1]
    baselines = {
        "linear": np.exp(logits) / np.exp(logits).sum(1, keepdims=True),
        "prior": np.tile(weights @ targets / weights.sum(), (4, 1)),
    }
    rows = fetch_rows(run, stage)
    assert len(rows) == (8 if is_binary else 16)
    for row in rows:
        index = row["row_id"] - 1, row["output_number"] + is_binary
        probability, weight = baselines[row["baseline"]][index], weights[index[0]]
        expected = weight * (targets[index] - probability), weight**2 * probability * (1 - probability)
        assert (row["residual"], row["variance"]) == pytest.approx(expected, abs=1e-5)


def test_pair_scores(run):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=ROW_COUNT), rng.integers(0, 9, ROW_COUNT).astype(float)
    left[::17], residuals = np.nan, rng.integers(-8, 9, (ROW_COUNT, 2)) / 8
    values = {
        "identity": left,
        "difference": left - right,
        "product": left * right,
        "ratio": left / np.where(right == 0, np.nan, right),
    }
    candidates = create_table(
        run,
        "candidate_id left_id right_id operation baseline",
        [(index, 1, 2, operation, "linear") for index, operation in enumerate(values)],
    )
    buckets = run.inline(
        "encode/derived/buckets",
        candidates=candidates,
        sampled_cells=create_cells(run, [left, right], range(ROW_COUNT)),
        derived_number=render_any_operation(run.sql),
        cut_count=3,
        max_rows=200,
        threshold_rows=50,
    )
    stage = run.inline(
        "encode/derived/pair_scores",
        buckets=buckets,
        candidates=candidates,
        residuals=create_residuals(run, residuals),
        output_count=2,
    )
    rows = fetch_rows(run, stage)
    assert len(rows) == len(values)
    for row in rows:
        numbers = values[row["operation"]][:200]
        tiles = np.array_split(np.sort(pd.Series(numbers[:50]).dropna()), 4)
        bucket = np.where(np.isnan(numbers), -1, np.searchsorted([tile[-1] for tile in tiles[:3]], numbers))
        groups = pd.DataFrame(residuals[:200]).groupby(bucket)
        sums, variances = groups.sum().to_numpy(), 0.25 * groups.count().to_numpy()
        assert row["excess"] == pytest.approx(((sums**2 - variances) / (variances + 2)).sum(), abs=1e-4)
        assert row["critical_excess"] == pytest.approx(
            6 + 5 * np.sqrt(2 * (variances / (variances + 2)).sum())
        )


def score_code(codes, groups, residuals):
    """The excess over all pairs of groups that share a code, or None if it is not significant."""
    excess, variance, z_scores = 0, 0, []
    for code in np.unique(codes):
        sums = pd.Series(residuals[codes == code]).groupby(groups[codes == code]).sum()
        if len(sums) > 1:
            scale = 1 + max(0.25 * (codes == code).sum(), (sums**2).sum())
            products = np.array([2 * a * b / scale for a, b in combinations(sums, 2)])
            excess, variance = excess + min(products.sum(), 4), variance + (products**2).sum()
            z_scores.append(np.clip(sums.sum() / np.sqrt(scale), -2, 2))
    adjacent = sum(a * b for a, b in pairwise(z_scores))
    return excess if excess > max(4 + 3 * np.sqrt(variance), 3 * adjacent, 0.01 * len(codes)) else None


def test_code_scores(run):
    rng, groups = np.random.default_rng(0), np.arange(ROW_COUNT) // 2
    ordered = np.arange(ROW_COUNT) // 12
    residuals = np.where(ordered < 10, 0.5, -0.5) + rng.integers(-2, 3, ROW_COUNT) / 8
    columns = [rng.permutation(20)[ordered], ordered, groups, rng.integers(0, 20, ROW_COUNT)]
    stage = run.inline(
        "encode/derived/code_scores",
        operands=create_table(
            run, "attribute_id may_be_code raw_value_count", [(n, True, 20) for n in range(1, 5)]
        ),
        residuals=create_residuals(run, residuals[:, None]),
        sampled_cells=create_cells(run, columns, groups),
    )
    expected = [score_code(codes, groups, residuals) for codes in columns]
    assert expected[0] and expected[1:] == [None] * 3
    assert fetch_rows(run, stage) == [{"attribute_id": 1, "excess": pytest.approx(expected[0], abs=1e-4)}]
