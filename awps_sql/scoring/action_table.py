"""The actions and their options: the source of Python's validation, and of the macros and functions."""

from dataclasses import dataclass

from ..methods.base import Method


@dataclass(frozen=True)
class Option:
    """`field` is its name in Python and in `ActionOptions`, and `name` that of its SQL parameter."""

    field: str
    name: str
    sql_type: str = "text"
    # An SQL literal. None makes the parameter required.
    default: str | None = "NULL"
    # Both ends are valid.
    range: tuple[float, float] | None = None
    needs_positive_class: bool = False

    @property
    def is_integer(self) -> bool:
        return self.sql_type in ("integer", "bigint")


@dataclass(frozen=True)
class Signature:
    required: tuple[Option, ...] = ()
    optional: tuple[Option, ...] = ()

    @property
    def options(self) -> tuple[Option, ...]:
        return self.required + self.optional


@dataclass(frozen=True)
class Action:
    name: str
    # Its macro's parameters after `source`, in positional order.
    options: tuple[Option, ...] = ()
    # What Python accepts besides.
    python_options: tuple[Option, ...] = ()
    # Its PostgreSQL functions. Users' views depend on the exact signature, so a new option needs an overload.
    signatures: tuple[Signature, ...] = ()
    needs_labels: bool = False


def _define_decision_option(name: str, high: int = 1) -> Option:
    return Option(name, name, "double precision", range=(1e-12, high), needs_positive_class=True)


THRESHOLD = _define_decision_option("threshold")
MIN_CONFIDENCE = Option("min_confidence", "min_confidence", "double precision", range=(0, 1))
TOP = Option("top", "top", "bigint", range=(1, 10**12), needs_positive_class=True)
REASONS = Option("reasons", "reason_count", "integer", default="3", range=(0, 100))
PREFIX = Option("prefix", "prefix", default="''")
BY = Option("by", "by_column", default=None)
GROUP = Option("group", "group_column")
AGAINST = Option("against", "other_model", default=None)
WEIGHT = Option("weight", "weight")
GOALS = (
    *(_define_decision_option(name, 10**12) for name in ("cost_fp", "cost_fn")),
    *map(_define_decision_option, ("precision", "recall")),
)
# The goals that may be given together.
GOAL_COMBINATIONS = (GOALS[:2], GOALS[2:3], GOALS[3:])
OPTIONS = (THRESHOLD, MIN_CONFIDENCE, TOP, REASONS, PREFIX, BY, GROUP, AGAINST, WEIGHT, *GOALS)


def _define_metric(name: str, options: tuple[Option, ...], *signatures: Signature) -> Action:
    return Action(name, options, (WEIGHT,), signatures, needs_labels=True)


_PREDICT = (THRESHOLD, PREFIX, MIN_CONFIDENCE)
_EVALUATE = (THRESHOLD, TOP, MIN_CONFIDENCE)
ACTIONS = {
    action.name: action
    for action in (
        Action(
            "predict",
            _PREDICT,
            python_options=(TOP, REASONS),
            signatures=(Signature(), Signature((THRESHOLD,)), Signature((MIN_CONFIDENCE,), (THRESHOLD,))),
        ),
        # In Python this is `predict` with `reasons`. In SQL no argument can add a column.
        Action(
            "predict_reasons",
            (REASONS, *_PREDICT),
            signatures=(Signature(optional=(REASONS, THRESHOLD, MIN_CONFIDENCE)),),
        ),
        Action("scores", python_options=(THRESHOLD,), signatures=(Signature(),)),
        Action("explain", signatures=(Signature(),)),
        Action("contributions", signatures=(Signature(),)),
        _define_metric("evaluate", _EVALUATE, Signature(optional=_EVALUATE)),
        _define_metric("confusion", (THRESHOLD,), Signature(optional=(THRESHOLD,))),
        _define_metric("roc", (), Signature()),
        _define_metric("calibration", (), Signature()),
        _define_metric("gains", (), Signature()),
        _define_metric("coverage", (THRESHOLD,), Signature()),
        _define_metric("evaluate_by", (BY, THRESHOLD, MIN_CONFIDENCE)),
        _define_metric("threshold", GOALS),
        Action("against", (AGAINST, GROUP), python_options=(THRESHOLD, WEIGHT), needs_labels=True),
        Action("drift", signatures=(Signature(),)),
        Action("prediction_drift"),
    )
}


def get_action(name: str) -> Action:
    """A method's `extra_actions` have no options."""
    return ACTIONS.get(name, Action(name))


def list_action_names(method: Method) -> list[str]:
    """Those that Python accepts."""
    return [*(name for name in ACTIONS if name != "predict_reasons"), *method.predictor_type.extra_actions]
