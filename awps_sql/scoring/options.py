"""The values of an action's options, and their validation in Python."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ..compiler import Dialect, Relation, Sql
from ..errors import OptionError
from ..options import validate_number
from .action_table import BY, GOAL_COMBINATIONS, GOALS, GROUP, OPTIONS, WEIGHT, get_action
from .fitted import FittedModel


def get_evaluate_action(options: Mapping[str, Any]) -> str:
    """The action that `evaluate` runs with these options."""
    if options.get("against") is not None:
        return "against"
    return "evaluate" if options.get("by") is None else "evaluate_by"


class OtherModel(NamedTuple):
    fitted: FittedModel
    model_id: str
    info: Relation


@dataclass
class ActionOptions:
    """In a macro or a function, each value is the `Sql` of a parameter."""

    threshold: Any = None
    top: Any = None
    reasons: Any = None
    prefix: Any = ""
    min_confidence: Any = None
    # The segment column of `evaluate_by`, and the cluster column of `against`.
    by: Any = None
    group: Any = None
    # The model to compare with. In a standalone query it is an `OtherModel`, or a macro's parameter.
    against: Any = None
    # The goal of the action `threshold`.
    cost_fp: Any = None
    cost_fn: Any = None
    precision: Any = None
    recall: Any = None
    # The metrics' weight column. None selects the fit's, and "" selects none.
    weight: Any = None

    @classmethod
    def create(cls, action_name: str, options: Mapping[str, Any]) -> Self:
        """Rejects an option that the action would ignore."""
        action = get_action(action_name)
        accepted = {option.field for option in action.options + action.python_options}
        values = {name: value for name, value in options.items() if value is not None}
        if unused := [name for name in values if name not in accepted]:
            context = {"evaluate_by": "by", "evaluate": "a plain evaluate"}.get(action_name, action_name)
            raise OptionError(f"{unused[0]} cannot go with {context}")
        return cls(**values)

    def validate(self, fitted: FittedModel) -> None:
        """Also converts the numbers to plain Python ones."""
        for option in OPTIONS:
            if (value := getattr(self, name := option.field)) is None:
                continue
            if option.range:
                setattr(self, name, validate_number(name, value, *option.range, whole=option.is_integer))
            if option in (BY, GROUP, WEIGHT) and not isinstance(value, str):
                raise OptionError(f"{name} must be the name of one column, not {value!r}")
            if option.needs_positive_class and not fitted.summary.positive_id:
                raise OptionError(f"{name} needs a model with a positive class: fit it with --positive")
        self.reasons = self.reasons or None

    def validate_goal(self) -> None:
        if tuple(goal for goal in GOALS if getattr(self, goal.field) is not None) not in GOAL_COMBINATIONS:
            raise OptionError(
                "to choose a threshold, give both --cost-fp and --cost-fn, or --precision, or --recall"
                " (in Python, cost_fp= and so on)"
            )

    def get_threshold(self, sql: Dialect, fitted: FittedModel) -> Any:
        """The option, or else the threshold saved with the model."""
        if isinstance(self.threshold, Sql) and fitted.saved_threshold:
            return sql.render(t"coalesce({self.threshold}, {fitted.saved_threshold})")
        return self.threshold or fitted.saved_threshold

    def get_output_names(self, fitted: FittedModel) -> dict[str, str]:
        """Each column of the predictions -> its name in the result of `predict`, before any prefix."""
        names = {"class": f"predicted_{fitted.target.strip()}", "confidence": "predicted_confidence"}
        if names["class"].lower() == names["confidence"]:
            names["confidence"] += "_probability"
        others = ["positive_probability"] * bool(fitted.summary.positive_id)
        others += [*fitted.predictor.output_columns, *["reasons"] * bool(self.reasons)]
        return names | {name: name for name in others}
