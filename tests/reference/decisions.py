"""Thresholds, gains and paired intervals by brute force, and a table with a rare class."""

import numpy as np
import pandas as pd
from sklearn import metrics


def make_payments(rows, seed, *, coarse=False, scale=1.0):
    """About one in twenty is fraud. With `coarse`, there are so few kinds of row that most scores tie."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "amount": (random.lognormal(3, 1, rows) * scale).round(2),
            "country": random.choice(list("abcde"), rows, p=[0.5, 0.2, 0.15, 0.1, 0.05]),
            "noise": random.normal(size=rows).round(3),
        }
    )
    logit = -8.5 + 1.4 * np.log(table.amount) + 2.5 * (table.country == "e")
    table["fraud"] = np.where(random.logistic(size=rows) < logit, "yes", "no")
    return table.assign(amount=table.amount > 40).drop(columns="noise") if coarse else table


def enumerate_thresholds(probability, is_positive):
    """The confusion counts at each threshold above 0, in descending order from one that flags nothing."""
    results = []
    for threshold in sorted({1.0, *probability} - {0.0}, reverse=True):
        flagged = probability >= threshold
        true_positives = (flagged & is_positive).sum()
        results.append(
            (
                flagged.sum(),
                true_positives,
                flagged.sum() - true_positives,
                is_positive.sum() - true_positives,
            )
        )
    counts = pd.DataFrame(
        results, columns=["flagged", "true_positives", "false_positives", "false_negatives"]
    )
    return counts.assign(
        precision=counts.true_positives / counts.flagged.clip(lower=1),
        recall=counts.true_positives / is_positive.sum(),
    )


def compute_expected_positives(probability, is_positive, k):
    """Among the top k rows, on average over the orders of the ties."""
    tied_rate = pd.Series(is_positive).groupby(probability).transform("mean").to_numpy()
    return tied_rate[np.argsort(-probability)[:k]].sum()


def compute_weighted_metrics(actual, predicted, probabilities, positive, weights):
    """scikit-learn's metrics. `probabilities` has a column for each class that either model knows."""
    weight_option = {"sample_weight": weights}
    sides = [(actual == name, probabilities[name]) for name in probabilities if (actual == name).any()]
    ranked = [(actual == positive, probabilities[positive])] if positive else sides
    errors = sum(((actual == name) - probabilities[name].to_numpy()) ** 2 for name in probabilities)
    results = {
        "accuracy": metrics.accuracy_score(actual, predicted, **weight_option),
        "balanced_accuracy": metrics.recall_score(
            actual, predicted, labels=np.unique(actual), average="macro", **weight_option
        ),
        "roc_auc": np.mean([metrics.roc_auc_score(*side, **weight_option) for side in sides]),
        "average_precision": np.mean(
            [metrics.average_precision_score(*side, **weight_option) for side in ranked]
        ),
        "log_loss": metrics.log_loss(actual, probabilities, labels=list(probabilities), **weight_option),
        "brier_score": np.average(errors, weights=weights) / (2 if probabilities.shape[1] == 2 else 1),
    }
    for name, score in (("precision", metrics.precision_score), ("recall", metrics.recall_score)) * bool(
        positive
    ):
        results[name] = score(actual == positive, predicted == positive, zero_division=0, **weight_option)
    return pd.Series(results)


def compute_margins(difference, groups):
    """Half the 95% interval of `difference(weights)`, from its derivative by each group's weight."""
    step, ones = 1e-6, np.ones(len(groups))
    baseline = difference(ones)
    influences = pd.DataFrame(
        [(difference(ones + step * (groups == g)) - baseline) / step for g in np.unique(groups)]
    )
    effective_groups = (influences**2).sum() ** 2 / ((influences**4).sum() + 1e-100)
    error = np.sqrt((influences**2).sum() * len(influences) / (len(influences) - 1))
    return error * (1.96 + 2.5 / (effective_groups - 1.5).clip(lower=0.25))
