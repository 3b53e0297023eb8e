"""The options of `graded`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...encoding.datasets import EncodedTable, TrainingSet
from ...encoding.values import Binning
from ...limits import SUB_BINS_PER_BIN
from ...options import validate_choice, validate_number
from ...pipeline import Runner, Scalar, if_else, is_less
from ..base import Method, Predictor, choice_option, number_option
from ..boosting.fit import MAX_ROUNDS
from ..fit_plan import FitPlan
from ..linear.fit import ClassWeight
from .fit import GradedFitter
from .predictor import GradedPredictor


@dataclass(frozen=True, kw_only=True)
class Graded(Method):
    name = "graded"
    predictor_type = GradedPredictor
    max_validation_rows = 10_000
    derives_attributes = True

    vote: Scalar[str] = choice_option("auto", ("auto", "yes", "no"))
    rounds: Scalar[int] = number_option(20, 0, MAX_ROUNDS, whole=True)
    class_weight: ClassWeight = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.class_weight, Mapping):
            items = self.class_weight.items()
            weights = {
                str(label): validate_number("a class's weight", weight, 1e-9, 1e9) for label, weight in items
            }
            object.__setattr__(self, "class_weight", weights)
        else:
            validate_choice("class_weight", self.class_weight, (None, "balanced"))

    @property
    def supports_text(self) -> bool:
        return True

    def get_binning(self) -> Binning:
        return Binning("quantile", 32, if_else(is_less(0, self.rounds), SUB_BINS_PER_BIN, 1))

    def fit(self, run: Runner, data: TrainingSet) -> Predictor:
        """Uses the validation rows that `data` has, or else splits it itself."""
        fitter = self._create_fitter(run, data.table)
        if fitter.needs_validation is False:
            return fitter.fit_without_validation(data)
        if data.validation_rows:
            return fitter.fit_with_validation(data, None, None)
        return self.fit_and_validate(run, FitPlan(run, data.table, self.max_validation_rows, None), None)

    def fit_and_validate(
        self, run: Runner, plan: FitPlan, validate: Callable[[Predictor], None] | None
    ) -> Predictor:
        fitter = self._create_fitter(run, plan.table)
        if fitter.needs_validation is False:
            return super().fit_and_validate(run, plan, validate)
        return fitter.fit_with_validation(plan.validation_fit_data, plan.final_data, validate)

    def _create_fitter(self, run: Runner, table: EncodedTable) -> GradedFitter:
        return GradedFitter(run, table, self.vote, self.rounds, self.class_weight, self.seed)
