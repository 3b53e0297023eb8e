"""A scikit-learn classifier around `awps_sql.fit`. It only converts arrays: the model is still all SQL."""

import tempfile
from contextlib import nullcontext
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from . import api
from .engines import DuckDB
from .errors import OptionError
from .methods import DEFAULT_METHOD
from .model import Model
from .sources import normalize_name
from .training.roles import LISTED_ROLES, SINGLE_ROLES

_TARGET = "awps_label"
_WEIGHT = "awps_weight"


class AWPSClassifier(ClassifierMixin, BaseEstimator):
    """Takes arrays, or frames with text, dates and missing values as they are.

    The options are those of `awps_sql.fit`; None leaves a method's default. A column can be
    named by its index. The fitted `model_` is an `awps_sql.Model`, in a database in memory.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        categorical: Any = None,
        class_weight: str | dict[Any, float] | None = None,
        keep: int | None = None,
        min_score: float | None = None,
        ranking: str | None = None,
        binning: str | None = None,
        bins: int | None = None,
        seed: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.categorical = categorical
        self.class_weight = class_weight
        self.keep = keep
        self.min_score = min_score
        self.ranking = ranking
        self.binning = binning
        self.bins = bins
        self.seed = seed
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if y is None:
            raise ValueError("AWPSClassifier requires y to be passed, but the target y is None")
        rows, y = self._convert_to_frame(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(rows, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        options = self._build_fit_options(list(rows.columns))
        table = rows.assign(**{_TARGET: labels})
        if sample_weight is not None:
            if options.get("weight") is not None:
                raise OptionError('give sample_weight or options={"weight": ...}, not both')
            check_consistent_length(rows, weights := column_or_1d(np.asarray(sample_weight, dtype=float)))
            table[_WEIGHT], options["weight"] = weights, _WEIGHT
        self.model_ = api.fit(table, _TARGET, **options)
        if "importance" in self.model_.fitted.predictor.displayed_views:
            weights_by_name = self.model_.view("importance").set_index("attribute").importance
        else:
            ranked = self.model_.attributes.set_index("attribute")
            weights_by_name = ranked.weight * ranked.selected
        # A date's parts count towards the date, and a derived attribute equally towards its operands.
        totals = dict.fromkeys(rows.columns, 0.0)
        for attribute in self.model_.fitted.attributes:
            for source in attribute.inputs:
                totals[source.column] += weights_by_name.get(attribute.name, 0) / len(attribute.inputs)
        importances = np.array(list(totals.values()), dtype=float)
        self.feature_importances_ = importances / (importances.sum() or 1)
        return self

    def _build_fit_options(self, columns: list[str]) -> dict[str, Any]:
        """With column indexes as names, and labels as the indexes that the model is fitted on."""
        options = {name: value for name, value in self.get_params().items() if value is not None}
        options |= {"estimate": False} | options.pop("options", {})
        roles = {}
        for role in filter(lambda role: options.get(role) is not None, (*SINGLE_ROLES, *LISTED_ROLES)):
            names = [options[role]] if isinstance(options[role], str | Integral) else options[role]
            roles[role] = [columns[name] if isinstance(name, Integral) else name for name in names]
            options[role] = roles[role][0] if role in SINGLE_ROLES else roles[role]
        # The caller chose the features, so none is left out as an identifier unless it has another role.
        reserved = {normalize_name(name) for role in SINGLE_ROLES for name in roles.get(role, ())}
        options["include"] = roles.get("include", []) + [
            name for name in columns if normalize_name(name) not in reserved
        ]
        if options.get("positive") is not None:
            options["positive"] = self._find_class_index("positive", options["positive"])
        if isinstance(weights := options.get("class_weight"), dict):
            indexed = {self._find_class_index("class_weight", label): weights[label] for label in weights}
            options["class_weight"] = dict.fromkeys(range(len(self.classes_)), 1) | indexed
        return options

    def _find_class_index(self, option: str, label: Any) -> int:
        for index, known_label in enumerate(self.classes_.tolist()):
            if label == known_label or str(label) == str(known_label):
                return index
        raise OptionError(f"{option} names {label!r}, which is not a class")

    def predict(self, X: Any) -> np.ndarray:
        scores = self._compute_scores(X)
        return self.classes_[scores["class"][scores.is_predicted].to_numpy(dtype=int)]

    def predict_proba(self, X: Any) -> np.ndarray:
        by_class = self._compute_scores(X).pivot(index="row_id", columns="class", values="probability")
        # A class whose rows all weigh nothing is not in the model.
        return by_class.reindex(columns=range(len(self.classes_)), fill_value=0.0).to_numpy(copy=True)

    def _compute_scores(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self.model_.scores(self._convert_to_frame(X, reset=False))

    def _convert_to_frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            array = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            X = pd.DataFrame(array).infer_objects()
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(self.n_features_in_)])
        return X.set_axis(list(names), axis="columns")

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "model_" in state:
            state["model_"] = _serialize_model(
                state["model_"], is_in_memory=(self.options or {}).get("db") is None
            )
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(
            state | {"model_": _deserialize_model(state["model_"])} if "model_" in state else state
        )


def _serialize_model(model: Model, *, is_in_memory: bool) -> bytes:
    """A DuckDB file that holds the model alone."""
    with tempfile.TemporaryDirectory(prefix="awps") as directory:
        path = Path(directory) / "model.duckdb"
        with nullcontext(model) if is_in_memory else model.copy(None, with_training_rows=True) as in_memory:
            in_memory.engine.execute(t"ATTACH {str(path)} AS saved (BLOCK_SIZE 16384)")
            in_memory.engine.execute(t"COPY FROM DATABASE memory TO saved; DETACH saved")
        return path.read_bytes()


def _deserialize_model(file: bytes) -> Model:
    engine = DuckDB.open(None, create=True, read_only=False)
    with tempfile.TemporaryDirectory(prefix="awps") as directory:
        (path := Path(directory) / "model.duckdb").write_bytes(file)
        engine.execute(t"ATTACH {str(path)} AS saved (READ_ONLY)")
        engine.execute(t"COPY FROM DATABASE saved TO memory; DETACH saved")
    [info] = api.list_models(engine)
    return Model(engine, info["name"])
