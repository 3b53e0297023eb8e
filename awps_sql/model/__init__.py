"""A stored model's Python interface. The work is in this package's other modules."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

lazy import pandas as pd

from ..compiler import Sql
from ..engines import Engine, connect
from ..errors import OptionError
from ..options import pop_options, validate_number
from ..output import file
from ..output.query_text import build_query_text
from ..output.report import Records, build_report_page, render_notebook_summary
from ..pipeline.trace import trace_statements
from ..scoring.against import Comparison
from ..scoring.fitted import FittedModel
from ..scoring.options import ActionOptions, OtherModel, get_evaluate_action
from ..scoring.source_rows import build_action_query, create_action_builder
from ..sources.frames import fetch_frame_like
from ..store import catalog, changes
from ..store.format import Info
from ..training.fit import fit_and_store
from ..training.refit import RefitChecks
from . import evaluation, features, lifecycle
from .handle import ModelHandle, PathLike, SourceOptions
from .prediction import OutputOptions, run_predict
lazy from ..output.export import build_export_text

__all__ = ["Model", "PathLike"]

_FLOAT_COLUMN_SUFFIXES = ("accuracy", "auc", "precision", "threshold")


class Model:
    """Made by `fit` or `load`.

    Methods that take a source also take `trace`, and a file's `encoding`, `decimal`, `dates`, `missing` and
    `sheet`.
    """

    def __init__(self, engine: Engine, name: str) -> None:
        self.engine, self._handle = engine, ModelHandle(engine, name)

    @property
    def name(self) -> str:
        """As it was opened: "churn" follows each refit and rollback, and "churn@2" stays that version."""
        return self._handle.name

    @property
    def fitted(self) -> FittedModel:
        return self._handle.fitted

    @property
    def stored_info(self) -> Info:
        return self._handle.stored_info

    @property
    def info(self) -> dict[str, Any]:
        return self._handle.info

    @property
    def connection(self) -> Any:
        return self.engine.connection

    @property
    def notes(self) -> list[str]:
        """The messages of `fit`: excluded columns, merged values, the expected accuracy."""
        return self.info["notes"]

    @property
    def attributes(self) -> pd.DataFrame:
        return self.view("attributes")

    @property
    def classes(self) -> pd.DataFrame:
        return self.view("classes")

    @property
    def entropy(self) -> pd.DataFrame:
        return self.view("entropy")

    @property
    def bins(self) -> pd.DataFrame:
        return self.view("bins")

    @property
    def versions(self) -> pd.DataFrame:
        """The current and the kept versions, oldest first: when each was fitted, on what, and how well."""
        rows = pd.DataFrame(self.list_versions())
        return rows.astype({name: float for name in rows if name.endswith(_FLOAT_COLUMN_SUFFIXES)})

    def view(self, name: str) -> pd.DataFrame:
        """Any table or view of the model's schema."""
        with self._handle.open_transaction():
            return self.engine.fetch_frame(self._handle.select_view(name))

    def predict(
        self,
        source: Any,
        *,
        into: str | None = None,
        out: PathLike | None = None,
        replace: bool = False,
        append: bool = False,
        key: str | Sequence[str] | None = None,
        stamp: bool = False,
        threshold: float | None = None,
        min_confidence: float | None = None,
        top: int | None = None,
        reasons: int | None = None,
        prefix: str = "",
        verbatim: bool = False,
        **files: Any,
    ) -> Any:
        """The source's rows with their predictions, in input order. A Spark source gives a Spark DataFrame.

        With `into` (a table) or `out` (a file), the rows stay out of Python and their number is returned.
        After `append`, that number's `skipped` is how many rows the table had already.
        """
        output = OutputOptions(into, out, replace, append, key, stamp, verbatim)
        options = ActionOptions(threshold, top, reasons, prefix, min_confidence)
        return run_predict(self._handle, source, options, output, files)

    def features(
        self,
        source: Any = None,
        *,
        into: str | None = None,
        out: PathLike | None = None,
        replace: bool = False,
        verbatim: bool = False,
        **files: Any,
    ) -> Any:
        """The definitions of the features from related tables or, with a `source`, its rows with them.

        `into` and `out` are as for `predict`.
        """
        output = OutputOptions(into, out, replace, append=False, key=None, stamp=False, verbatim=verbatim)
        return features.run_features(self._handle, source, output, files)

    def scores(self, source: Any, **files: Any) -> Any:
        """One row per input row and class, with its probability."""
        return self._fetch_like_source("scores", source, files)

    def matches(self, source: Any, **files: Any) -> Any:
        """The best-matching training patterns of each row."""
        return self._fetch_like_source("matches", source, files)

    def explain(self, source: Any, **files: Any) -> Any:
        """What decided each row, in enough detail to recompute its prediction."""
        return self._fetch_like_source("explain", source, files)

    def contributions(self, source: Any, **files: Any) -> Any:
        """Each attribute's contribution to each row's score for each class."""
        return self._fetch_like_source("contributions", source, files)

    def evaluate(
        self,
        source: Any,
        *,
        threshold: float | None = None,
        top: int | None = None,
        min_confidence: float | None = None,
        by: str | None = None,
        against: str | Model | None = None,
        group: str | None = None,
        weight: str | None = None,
        **files: Any,
    ) -> pd.DataFrame:
        """Metrics on labelled rows, as (metric, class, value). `top` is the k of precision and lift.

        With `by`, there is a row for each month or value of that column. With `against`, each metric stands
        beside that model's, and `attrs` has `wins`, `is_clear` and the `reason`. In every metric, `weight`
        names the column that weights the rows: by default the fit's, and "" for none.
        """
        values: dict[str, Any] = {"threshold": threshold, "top": top, "min_confidence": min_confidence}
        values |= {"by": by, "against": against, "group": group, "weight": weight}
        options = ActionOptions.create(action := get_evaluate_action(values), values)
        if against is None:
            return self._fetch_frame(action, source, files, options)
        comparison = self.fetch_comparison(source, options, files)
        table = pd.DataFrame(comparison.metrics)
        table.attrs = comparison.get_verdict()
        return table

    def confusion(
        self, source: Any, *, threshold: float | None = None, weight: str | None = None, **files: Any
    ) -> pd.DataFrame:
        return self._fetch_frame("confusion", source, files, ActionOptions(threshold, weight=weight))

    def roc(self, source: Any, *, weight: str | None = None, **files: Any) -> pd.DataFrame:
        """Precision, recall and false positive rate at each threshold."""
        return self._fetch_frame("roc", source, files, ActionOptions(weight=weight))

    def calibration(self, source: Any, *, weight: str | None = None, **files: Any) -> pd.DataFrame:
        """Predicted against actual rate, in bands of a tenth of the rows."""
        return self._fetch_frame("calibration", source, files, ActionOptions(weight=weight))

    def gains(self, source: Any, *, weight: str | None = None, **files: Any) -> pd.DataFrame:
        """What acting on the likeliest 1%, 2%, 5%, 10% ... of the rows would find."""
        return self._fetch_frame("gains", source, files, ActionOptions(weight=weight))

    def coverage(
        self, source: Any, *, threshold: float | None = None, weight: str | None = None, **files: Any
    ) -> pd.DataFrame:
        """The share of the rows that each `min_confidence` would answer, and the accuracy on those."""
        return self._fetch_frame("coverage", source, files, ActionOptions(threshold, weight=weight))

    def threshold(
        self,
        source: Any,
        *,
        cost_fp: float | None = None,
        cost_fn: float | None = None,
        precision: float | None = None,
        recall: float | None = None,
        save: bool = False,
        weight: str | None = None,
        **files: Any,
    ) -> dict[str, Any]:
        """The `threshold` that costs least, or reaches a precision or recall, and what it would flag.

        `save` makes it this version's default, which `save_threshold(None)` undoes.
        """
        goal = ActionOptions(
            cost_fp=cost_fp, cost_fn=cost_fn, precision=precision, recall=recall, weight=weight
        )
        goal.validate_goal()
        if save:
            self.engine.check_may_write()
        result = evaluation.choose_threshold(self._handle, source, goal, files)
        if save:
            self.save_threshold(result["threshold"])
        return result

    def drift(self, source: Any, **files: Any) -> pd.DataFrame:
        """How far the predictions, and each attribute, have moved from training."""
        return self._fetch_frame("drift", source, files)

    def prediction_drift(self, source: Any, **files: Any) -> pd.DataFrame:
        """The share of the rows near each probability, or given each class: in training, and now."""
        return self._fetch_frame("prediction_drift", source, files)

    def sql(self, action: str = "predict", source: str | None = None, **options: Any) -> str:
        """One query that does an action on a table, view or SELECT, and that runs as it stands.

        `options` are those of the method of the action's name.
        """
        if action == "features":
            return features.build_features_text(self._handle, source, options)
        action = get_evaluate_action(options) if action == "evaluate" else action
        values = ActionOptions.create(action, options)
        if source is None and (values.by or values.group):
            raise OptionError("by and group need a source that has the column")
        with self._handle.open_transaction():
            values.validate(self.fitted)
            if values.against is not None:
                other = evaluation.open_other_model(self._handle, values.against)
                values.validate(other.fitted)
                values.against = OtherModel(
                    other.fitted, other.stored_info["model_id"], other.list_relations()["info"]
                )
            return build_query_text(self.engine, self.fitted, action, source, self.stored_info, values)

    def report(
        self, source: Any = None, *, out: PathLike | None = None, replace: bool = False, **files: Any
    ) -> str:
        """One self-contained HTML page. `source` adds drift and, if it has the target, metrics."""
        handle, path = self._handle, self._handle.resolve_output_path(out, source, replace)
        scope = (
            handle.open_transaction()
            if source is None
            else handle.open_source(source, "drift", ActionOptions(), files)
        )
        with scope as opened:
            info, versions = self.stored_info | self.info, self.list_versions()
            page = build_report_page(self.engine, self.fitted, info, self.fetch_views(), opened, versions)
        if path is not None:
            file.write_text(path, page)
        return page

    def export(
        self,
        *,
        select: str | None = None,
        dbt: bool = False,
        dialect: str = "duckdb",
        min_confidence: float | None = None,
        reasons: int | None = None,
        with_training_rows: bool = False,
        out: PathLike | None = None,
        replace: bool = False,
    ) -> str:
        """A script that recreates the model; or, with `select`, one SELECT that scores that table.

        Keys, and training rows that scoring does not need, are left out unless `with_training_rows`.
        """
        path = self._handle.resolve_output_path(out, None, replace)
        with self._handle.open_transaction():
            text = build_export_text(
                self.engine,
                self.fitted,
                self.stored_info,
                dialect,
                select,
                dbt=dbt,
                min_confidence=min_confidence,
                reasons=reasons,
                with_training_rows=with_training_rows,
            )
        if path is not None:
            file.write_text(path, text)
        return text

    def copy(
        self, to: Any, *, new_name: str | None = None, replace: bool = False, with_training_rows: bool = False
    ) -> Self:
        """Copies this version into the database `to`, of any engine, and returns the copy.

        With `replace`, it becomes the next version of a model of that name there. `with_training_rows` is as
        for `export`.
        """
        target = connect(to, create=True)
        try:
            name = lifecycle.copy_model(
                self._handle, target, new_name, replacing=replace, with_training_rows=with_training_rows
            )
            return type(self)(target, name)
        except BaseException:
            target.close_after_failure()
            raise

    def refit(
        self,
        source: Any = None,
        *,
        if_better: Any = None,
        force: bool = False,
        keep_versions: int | None = None,
        trace: PathLike | None = None,
    ) -> Self:
        """Trains a new version with the recorded options, on the recorded source unless another is given.

        Raises `NotBetterError`, and changes nothing, if the new model does not win on the labelled rows
        `if_better`, is no better than the majority-class baseline where the current one is, or has new target
        leakage. `force` switches regardless.
        """
        with trace_statements(self.engine, trace):
            config, checks = lifecycle.build_refit_config(self._handle, source), RefitChecks(if_better, force)
            name = self.stored_info["name"]
            fit_and_store(
                self.engine, name, config, replacing=True, keep_versions=keep_versions, checks=checks
            )
            return self._reload(name)

    def rollback(self, to: int | None = None) -> Self:
        """Goes back to the version that the current one replaced, or `to` any kept one."""
        to = None if to is None else validate_number("to", to, 1, 10**9, whole=True)
        with self.engine.open_transaction():
            name, version = catalog.split_name(self.engine, self.name)
            changes.roll_back(self.engine, name, to or version)
        return self._reload(name)

    def rename(self, new_name: str) -> Self:
        """Gives the model another name. Its versions, its grants and the views that read it go along."""
        with self.engine.open_transaction():
            changes.rename(self.engine, self.name, new_name)
        return self._reload(new_name)

    def upgrade(self) -> Self:
        """Rewrites a model of an earlier release in the current stored format."""
        with self.engine.open_transaction():
            changes.upgrade(self.engine, self.stored_info["name"])
        return self._reload(self.name)

    def save_threshold(self, threshold: float | None) -> None:
        """Makes a threshold this version's default in every interface. None removes it."""
        (options := ActionOptions(threshold)).validate(self.fitted)
        with self.engine.open_transaction():
            changes.save_threshold(self.engine, self.name, self.stored_info["model_id"], options.threshold)
        self._reload(self.name)

    def close(self) -> None:
        """Closes the database, if `fit` or `load` opened it."""
        self.engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        info = self.stored_info
        return (
            f"<Model {self.name!r}: {info['method']}, predicts {info['target']!r} from"
            f" {info['attribute_count']} attributes and {info['training_rows']:,} rows>"
        )

    def _repr_html_(self) -> str:
        with self._handle.open_transaction():
            return render_notebook_summary(self)

    # The command line uses the next six, which do not import pandas.

    @contextmanager
    def open_query(
        self, action: str, source: Any, files: SourceOptions, options: ActionOptions | None = None
    ) -> Iterator[Sql]:
        """An action's SQL, valid until the block ends."""
        with self._handle.open_source(source, action, options := options or ActionOptions(), files) as opened:
            if action == "features":
                yield features.build_features_query(self._handle, opened)
                return
            yield build_action_query(self.engine, self.fitted, opened, action, options)

    def fetch_actions(self, source: Any, names: Sequence[str], **options: Any) -> dict[str, Records]:
        """The rows of several actions, of which the first decides how the source is read."""
        values = ActionOptions(**pop_options(options, ("threshold", "top", "min_confidence", "by", "weight")))
        with self._handle.open_source(source, names[0], values, options) as opened:
            builder = create_action_builder(self.engine, self.fitted, opened, names[0], values)
            return {name: self.engine.fetch_rows(builder.build_action(name)) for name in names}

    def fetch_comparison(self, source: Any, options: ActionOptions, files: SourceOptions) -> Comparison:
        return evaluation.fetch_comparison(self._handle, source, options, files)

    def fetch_views(self, only: str | None = None) -> dict[str, Records]:
        with self._handle.open_transaction():
            names = [only] if only else ["attributes", "classes", *self.fitted.predictor.displayed_views]
            return {name: self.engine.fetch_rows(self._handle.select_view(name)) for name in names}

    def list_features(self) -> Records:
        return features.list_features(self._handle)

    def list_versions(self) -> Records:
        return lifecycle.list_versions(self._handle)

    def _fetch_frame(
        self, action: str, source: Any, files: SourceOptions, options: ActionOptions | None = None
    ) -> pd.DataFrame:
        with self.open_query(action, source, files, options) as query:
            return self.engine.fetch_frame(query)

    def _fetch_like_source(self, action: str, source: Any, files: SourceOptions) -> Any:
        with self.open_query(action, source, files) as query:
            return fetch_frame_like(source, self.engine, query)

    def _reload(self, name: str) -> Self:
        self._handle.load(name)
        return self
