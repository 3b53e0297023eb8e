"""Options for cheap fits, and readers of a model's results."""

# The cheapest fit, for tests whose subject is not a method.
FAST_OPTIONS = {"method": "naive_bayes", "estimate": False}
# The cheapest `graded` fit: a linear model, which is scored by projection.
LINEAR_OPTIONS = {"rounds": 0, "vote": "no", "estimate": False}
_SMALL_MODEL_OPTIONS = {
    "graded": {"rounds": 1},
    "tree": {"max_depth": 4},
    "forest": {"trees": 3, "max_depth": 4},
    "ensemble": {"trees": 3, "max_depth": 4},
}


def get_small_options(method):
    """Options under which `method` runs all its stages, in few iterations."""
    return {"method": method} | _SMALL_MODEL_OPTIONS.get(method, {})


def get_probabilities(model, rows):
    """A row per input row, and a column per class."""
    return model.scores(rows).pivot(index="row_id", columns="class", values="probability")


def get_metric(model, rows, name):
    return model.evaluate(rows).query("metric == @name").value.iloc[0]
