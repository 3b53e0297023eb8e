"""Models whose predictions identify their version, in SQL that all three engines share."""

import awps_sql as awps

_DIGITS = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
NEW = f"SELECT 'k' || CAST(i AS VARCHAR(1)) AS k FROM {_DIGITS} AS a (i)"


def build_month_query(number):
    """Rows in which `number` of the ten values of k mean yes."""
    return (
        f"SELECT 'k' || CAST(i AS VARCHAR(1)) AS k, CASE WHEN i < {number} THEN 'yes' ELSE 'no' END AS y"
        f" FROM {_DIGITS} AS a (i), {_DIGITS} AS b (j)"
    )


def fit_month(db, number, **options):
    defaults = {"name": "m", "method": "naive_bayes", "estimate": False}
    return awps.fit(build_month_query(number), "y", db=db, **defaults | options)


def get_learned_month(model):
    """The `number` of the month that the model was fitted on, recovered from its predictions."""
    return list(model.predict(NEW).predicted_y).count("yes")


def list_versions(model):
    return {row["version"]: row["is_current"] for row in model.list_versions()}
