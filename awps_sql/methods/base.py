"""What a method must provide: a `Method` has the options and fits, and its `Predictor` scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, ClassVar

from ..compiler import Dialect, Relation, Sql
from ..encoding.datasets import DataSummary, TrainingSet
from ..encoding.encoder import Column
from ..encoding.values import Binning
from ..errors import OptionError
from ..options import validate_choice, validate_number
from ..pipeline import Deferred, EagerRunner, Runner
from ..pipeline.views import ViewBuilder
from .fit_plan import DEFAULT_VALIDATION_ROWS, FitPlan
from .importance import build_gain_importances
from .text.model import TextModel


def number_option(default: float | None, low: float, high: float, *, whole: bool = False) -> Any:
    """Declares an option that must be within a range. None is valid where it is the default."""
    return field(
        default=default, metadata={"validate": partial(validate_number, low=low, high=high, whole=whole)}
    )


def choice_option(default: str, choices: tuple[str, ...]) -> Any:
    return field(default=default, metadata={"validate": partial(validate_choice, choices=choices)})


@dataclass(frozen=True)
class Matches:
    """Each row's nearest training patterns, and those patterns' values and keys."""

    neighbors: Relation
    patterns: Relation
    pattern_values: Relation
    pattern_keys: Relation


@dataclass(frozen=True, kw_only=True)
class Predictor(ABC):
    """A fitted method. Its fields are what it stores, declared as in `pipeline.stored_fields`.

    `codes` has a row per cell to score: row_id, attribute_id, value_id, sub_bin, is_missing, is_out_of_range,
    and for text attributes raw_value.
    """

    # The views that `add_views` adds, and those of its views or tables that `show` prints.
    view_names: ClassVar[tuple[str, ...]] = ("weights",)
    displayed_views: ClassVar[tuple[str, ...]] = ()
    # The columns of `build_scores` that `predict` passes on.
    output_columns: ClassVar[tuple[str, ...]] = ()
    # `matches`, if it has patterns, and any action that `build_action` builds.
    extra_actions: ClassVar[tuple[str, ...]] = ()
    # Whether its scores are a sum over attributes, which `build_contributions` gives.
    has_contributions: ClassVar[bool] = False

    @abstractmethod
    def add_views(self, views: ViewBuilder, summary: DataSummary) -> None:
        """They read only stored tables and earlier views, and include `weights`."""

    @abstractmethod
    def build_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> Relation:
        """row_id, class_id, probability and ranking_score: an integer up to 1e12. The highest wins."""

    @abstractmethod
    def build_explanation(
        self, run: Runner, summary: DataSummary, codes: Relation, row_values: Relation
    ) -> Relation:
        """What decided each row, in order. The first column is row_id."""

    def build_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        """If it `has_contributions`: row_id, class_id, attribute_id and contribution, for the `targets`.

        Attribute 0 is the base, and -1 the vote. With those of its text model, they sum to the class's score.
        """
        raise NotImplementedError

    def build_reason_scores(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        """What `reasons` ranks by, in the shape of `build_contributions`. `targets` has one class per row."""
        if self.has_contributions:
            return self.build_contributions(run, summary, codes, targets)
        return self._build_log_ratios(run, summary, codes, targets)

    def _build_log_ratios(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        return run.inline(
            "methods/shared/count_contributions",
            codes=codes,
            targets=targets,
            counts=summary.counts,
            class_counts=summary.class_counts,
        )

    def build_importances(self, run: Runner, summary: DataSummary, weights: Relation) -> Relation:
        """attribute_id and a `raw_importance`. `weights` is the view of that name."""
        return build_gain_importances(run, summary, weights)

    def build_matches(self, run: Runner, summary: DataSummary, codes: Relation) -> Matches:
        raise OptionError("this model's method has no patterns to match; use explain")

    def build_action(self, run: Runner, summary: DataSummary, codes: Relation, action: str) -> Sql:
        """The SELECT of one of its `extra_actions`."""
        raise NotImplementedError(action)

    @property
    def can_project(self) -> bool:
        return False

    def build_projection(
        self,
        run: Runner,
        summary: DataSummary,
        wide_codes: Relation,
        attribute_ids: Sequence[int],
        key_column: str,
    ) -> Relation:
        """`build_scores` with no aggregation: `key_column`, probability_0 ..., and the `output_columns`."""
        raise NotImplementedError

    def build_row_select(
        self,
        run: EagerRunner,
        summary: DataSummary,
        columns: Sequence[Column],
        output_names: dict[str, str],
        threshold: float | None,
        source: Relation,
        sql: Dialect,
    ) -> Sql | None:
        """For `export`: a SELECT in the dialect `sql` that needs no tables, if the method has one."""
        return None

    def get_text_model(self) -> TextModel | None:
        return None

    def get_sub_bin_thresholds(self) -> Relation | None:
        """Those that the encoder must apply for this model."""
        return None

    def get_sample_patterns(self) -> Relation | None:
        """Its `patterns`, if they are an unbiased sample of the training rows."""
        return None

    def list_private_tables(self) -> tuple[str, ...]:
        """Its stored tables of keys or training rows on which no prediction depends."""
        return ()

    def build_notes(self, run: EagerRunner, summary: DataSummary) -> list[str]:
        return []


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A method with its options, which are the dataclass's fields."""

    name: ClassVar[str]
    predictor_type: ClassVar[type[Predictor]]
    # From this many rows on, the validation rows are not worth a second fit.
    min_rows_to_skip_refit: ClassVar[int | None] = None
    max_validation_rows: ClassVar[int] = DEFAULT_VALIDATION_ROWS
    # Whether the fit looks for derived attributes. They need quantile binning.
    derives_attributes: ClassVar[bool] = False

    seed: int = number_option(0, 0, 2**31 - 1, whole=True)

    def __post_init__(self) -> None:
        for option in fields(self):
            value, validate = getattr(self, option.name), option.metadata.get("validate")
            is_unset = value is None and option.default is None
            if validate and not is_unset and not isinstance(value, Deferred):
                object.__setattr__(self, option.name, validate(option.name, value))

    @property
    def supports_text(self) -> bool:
        return False

    def get_binning(self) -> Binning:
        return Binning("quantile", 32)

    @abstractmethod
    def fit(self, run: Runner, data: TrainingSet) -> Predictor: ...

    def fit_and_validate(
        self, run: Runner, plan: FitPlan, validate: Callable[[Predictor], None] | None
    ) -> Predictor:
        """The final model. `validate` is first given one that has not seen the plan's validation rows."""
        if validate:
            validate(predictor := self.fit(run, plan.validation_fit_data))
            if not plan.refits_on_all_rows:
                return predictor
        return self.fit(run, plan.final_data)
