"""How often the 95% interval of `fit` covers the accuracy on new rows, on generated tables.

python benchmarks/estimates.py [--tables 40] [--method graded] [--kinds plain,groups,copies,drift]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from common import TARGET, print_markdown

import awps_sql as awps

ROWS, FRESH_ROWS = 1_500, 6_000


def make_table(kind: str, rows: int, random: np.random.Generator, months: range) -> pd.DataFrame:
    """Five numbers, of which two predict the label.

    groups: six rows a customer, who has their own numbers and their own noise. copies: a third of the rows
    twice. drift: the first number's effect fades and the third's grows, and `month` is the split.
    """
    group_size = 6 if kind == "groups" else 1
    numbers = random.normal(size=(rows // group_size, 5)).repeat(group_size, axis=0)
    noise, month = random.logistic(size=rows // group_size).repeat(group_size), random.choice(months, rows)
    drift = month / 24 * (kind == "drift")
    logit = 1.5 * (1 - drift) * numbers[:, 0] + numbers[:, 1] + 1.5 * drift * numbers[:, 2]
    table = pd.DataFrame(numbers.round(3), columns=list("abcde")).assign(**{TARGET: noise < logit})
    if kind == "groups":
        return table.assign(customer_id=np.arange(rows) // group_size, spent=random.random(rows))
    if kind == "copies":
        return pd.concat([table, table[: rows // 3]])
    return table.assign(month=month) if kind == "drift" else table


def run_trial(kind: str, seed: int, method: str) -> dict[str, float]:
    random, split_options = np.random.default_rng(seed), {"split_by": "month"} if kind == "drift" else {}
    with awps.fit(make_table(kind, ROWS, random, range(24)), TARGET, method=method, **split_options) as model:
        fresh = make_table(kind, FRESH_ROWS, random, range(24, 27))
        accuracy = (model.predict(fresh)[f"predicted_{TARGET}"] == fresh[TARGET]).mean()
        low, stated, high = (model.info[n] for n in ("estimate_low", "estimated_accuracy", "estimate_high"))
    coverage = {"in range": low <= accuracy <= high, "below it": accuracy < low, "above it": accuracy > high}
    return coverage | {"stated": stated, "fresh": accuracy, "width": high - low}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=40)
    parser.add_argument("--method", default="graded")
    parser.add_argument("--kinds", default="plain,groups,copies,drift")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    results = []
    for kind in options.kinds.split(","):
        trials = pd.DataFrame([run_trial(kind, seed, options.method) for seed in range(options.tables)])
        results.append({"tables": kind, **100 * trials.mean()})
    print_markdown(f"Percentages, over {options.tables} tables of each kind", results, 1)


if __name__ == "__main__":
    main()
