"""The margins of training rows under a linear model: their logits, one row per class."""

from ...compiler import Relation, Sql
from ...encoding.datasets import TrainingSet
from ...pipeline import Deferred, Runner, Scalar, if_else, is_equal, is_less

# A line search tries 0, 1, 2 and 4 steps.
STEP_COUNT = 4
# The classes whose logits one join sums. A macro cannot choose that number as it runs.
_MAX_GROUP_SIZE, _MACRO_GROUP_SIZE = 16, 4


def get_first_class_id(is_binary: Scalar[bool]) -> Scalar[int]:
    """Of two classes, only the second has a logit."""
    return if_else(is_binary, 2, 1)


def select_fit_rows(run: Runner, data: TrainingSet, max_training_rows: int | Sql) -> Relation:
    """The first training rows in the shuffle, and all validation rows."""
    columns = t"row_id, class_id, shuffle_rank, weight"
    return run.inline_query(
        "fit_rows",
        t"SELECT {columns}, FALSE AS is_validation FROM {data.shuffle} AS s"
        t" WHERE shuffle_rank <= {max_training_rows}"
        t" UNION ALL SELECT {columns}, TRUE AS is_validation FROM {data.validation_rows} AS v",
    )


def select_values(run: Runner, data: TrainingSet, rows: Relation) -> Relation:
    return run.inline("methods/linear/sample_values", row_codes=data.table.row_codes, sample=rows)


def build_margins(
    run: Runner,
    data: TrainingSet,
    rows: Relation,
    values: Relation,
    coefficients: Relation,
    intercepts: Relation,
) -> Relation:
    """`rows` are as from `select_fit_rows`, and `values` is their result of `select_values`."""
    class_count, first_class_id = data.class_count, get_first_class_id(is_equal(data.class_count, 2))
    if isinstance(class_count, Deferred) or isinstance(first_class_id, Deferred):
        group_size = _MACRO_GROUP_SIZE
    else:
        group_size = min(class_count - first_class_id + 1, _MAX_GROUP_SIZE)
    sums = run.materialize(
        "methods/linear/logit_sums",
        sample_values=values,
        coefficients=coefficients,
        intercepts=intercepts,
        first_class_id=first_class_id,
        output_count=group_size,
    )
    logits = [[index, run.sql.quote_name(f"logit_{index}")] for index in range(group_size)]
    return run.inline(
        "methods/linear/margins",
        logit_sums=sums,
        fit_rows=rows,
        unpivot_logits=run.sql.unpivot(["column_index", "margin"], logits),
        first_class_id=first_class_id,
        class_count=class_count,
        group_size=group_size,
    )


def sample_classes(
    run: Runner, data: TrainingSet, margins: Relation, max_dense_classes: int, seed: Scalar[int]
) -> Relation:
    """Of many classes, some for each row. Adds a `margin_offset`, which corrects for the omitted ones."""
    return run.branch(
        is_less(max_dense_classes, data.class_count),
        margins,
        lambda rows: run.inline(
            "methods/linear/sampled_margins", margins=rows, class_count=data.class_count, seed=seed
        ),
        lambda rows: run.inline_query("margins", t"SELECT *, 0.0 AS margin_offset FROM {rows} AS m"),
    )


def compute_step_losses(run: Runner, margins: Relation, is_binary: Scalar[bool]) -> Relation:
    return run.inline(
        "methods/linear/step_losses", margins=margins, is_binary=is_binary, step_count=STEP_COUNT
    )
