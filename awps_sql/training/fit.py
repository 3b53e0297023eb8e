"""The fit pipeline: reads a source, encodes it, fits and validates a method, and stores the model."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from ..encoding.encoder import read_sub_bin_thresholds
from ..engines import Engine
from ..methods.base import Method, Predictor
from ..methods.fit_plan import FitPlan
from ..options import validate_number
from ..pipeline import EagerRunner, require_value
from ..pipeline.progress import report_step, show_progress
from ..pipeline.views import ViewBuilder
from ..related.features import FeatureSet
from ..related.tables import RelatedConfig
from ..scoring.fitted import FitMetadata, FittedModel
from ..sources import FileOptions, Source, open_source
from ..store import changes
from ..store.format import build_info
from .columns import TrainingTable, prepare_training_table
from .derived import derive_attributes, describe_derived_attributes
from .encoded import EncodingResult, encode_table
from .estimate import Estimate, estimate_quality
from .notes import build_fit_notes
from .refit import RefitChecks, RefitValidator
from .related import add_features
from .roles import ColumnRoles

_MIN_ROWS_TO_VALIDATE = 20
# A change locks every kept table, and PostgreSQL has room for only so many locks.
_MAX_KEPT_VERSIONS = 100
_STEPS = ("reading", "encoding", "fitting", "validating", "saving")


@dataclass(frozen=True)
class FitConfig:
    """All that a fit is given, and that `refit` gives it again."""

    source: Any
    roles: ColumnRoles
    method: Method
    files: FileOptions
    related: RelatedConfig | None = None


@dataclass(frozen=True)
class FitResult:
    model: FittedModel
    encoding: EncodingResult
    estimate: Estimate | None


def fit_and_store(
    engine: Engine,
    name: str,
    config: FitConfig,
    *,
    replacing: bool,
    keep_versions: int | None = None,
    estimate: bool = True,
    checks: RefitChecks | None = None,
) -> None:
    if keep_versions is not None:
        keep_versions = validate_number("keep_versions", keep_versions, 0, _MAX_KEPT_VERSIONS, whole=True)
    validator = RefitValidator(engine, name, checks)
    with show_progress(engine, "Fitting", _STEPS), engine.open_transaction():
        changes.validate_writable(engine, name, replacing=replacing)
        with engine.create_staging_schema():
            source = open_source(engine, config.source, [config.roles.target], config.files)
            features = add_features(engine, source, config.roles, config.related)
            table = prepare_training_table(engine, features.source, features.roles)
            validator.open_holdout(source, table, features.input_columns)
            result = fit_model(engine, table, config.method, estimate=estimate, related=features.related)
            validator.compare(result.model)
            report_step("saving")
            info = build_info(
                engine,
                result.model,
                name,
                _build_recipe(config, source, table.roles),
                [*source.notes, *features.notes, *_build_notes(engine, table, result)],
                row_count=require_value(result.encoding.table.row_count),
                unlabelled_rows=require_value(result.encoding.target.unlabelled_rows),
                split=result.encoding.table.split_rule.description,
                estimate=vars(result.estimate) if result.estimate else {},
            )
            changes.save(
                engine,
                result.model,
                info,
                replacing=replacing,
                keep_versions=keep_versions,
                approve=validator.approve,
            )


def _build_recipe(config: FitConfig, source: Source, roles: ColumnRoles) -> dict[str, Any]:
    recipe = {"source": source.recorded_as, "roles": asdict(roles)}
    recipe |= {"files": asdict(config.files), "formats": source.trained_formats}
    if config.related:
        # A refit derives the split and the exclusions of keys again.
        roles = replace(roles, exclude=config.roles.exclude, split_by=config.roles.split_by)
        recipe |= {"roles": asdict(roles), "related": config.related.serialize()}
    return recipe


def _build_notes(engine: Engine, table: TrainingTable, result: FitResult) -> list[str]:
    """The notes on kinds and on leakage are about the user's columns, and so omit derived attributes."""
    model, encoding = result.model, result.encoding
    # A constant date that is an operand must not be reported as unused.
    operand_ids = {operand.number for attribute in model.attributes for operand in attribute.operands}
    columns = [c for c in encoding.columns if c.attribute.number not in operand_ids or len(c.entries) > 1]
    underived = replace(model, columns=columns, summary=replace(model.summary, kinds=encoding.table.kinds))
    *notes, estimate = build_fit_notes(engine, table, encoding, underived, result.estimate)
    return [*notes, *describe_derived_attributes(model.attributes), estimate]


def fit_model(
    engine: Engine, table: TrainingTable, method: Method, *, estimate: bool, related: FeatureSet | None = None
) -> FitResult:
    """Fits a method in temporary tables. `related` defines those of the table's columns that are features."""
    run, estimates = EagerRunner(engine), list[Estimate]()
    report_step("encoding")
    encoding = encode_table(run, table, method)
    plan = FitPlan(run, encoding.table, method.max_validation_rows, method.min_rows_to_skip_refit)
    columns = encoding.columns
    if method.derives_attributes and (
        derived := derive_attributes(run, table, encoding, plan, method.get_binning())
    ):
        plan, columns = replace(plan, table=derived.table), derived.columns

    def validate(predictor: Predictor) -> None:
        report_step("validating")
        estimates.append(estimate_quality(run, predictor, plan.validation_fit_data))

    report_step("fitting")
    is_validated = estimate and require_value(encoding.table.row_count) >= _MIN_ROWS_TO_VALIDATE
    predictor = method.fit_and_validate(run, plan, validate if is_validated else None)
    model = FittedModel.create(ViewBuilder.create_inline(run), method, plan.final_data, predictor)

    weights = engine.fetch_rows(run.sql.select_all(model.views["weights"]))
    selected_ids = {row["attribute_id"] for row in weights if row["selected"]}
    thresholds = read_sub_bin_thresholds(run, predictor.get_sub_bin_thresholds())
    columns = [
        replace(
            c,
            attribute=replace(c.attribute, selected=c.attribute.number in selected_ids),
            sub_bin_thresholds=thresholds,
        )
        for c in columns
    ]
    quality = next(iter(estimates), None)
    metadata = FitMetadata(
        missing_labels=list(table.missing_labels),
        key_repeats=table.key_repeats,
        group_column=encoding.table.split_rule.group_column,
        prediction_histogram=quality.prediction_histogram if quality else None,
        validation_positives=quality.validation_positives if quality else 0,
        independent_rows=quality.independent_rows if quality else None,
    )
    model = replace(
        model, target=table.roles.target, columns=columns, weight_column=table.roles.weight, metadata=metadata
    )
    if related:
        model = replace(model, related=related.restrict(model.attribute_columns))
    return FitResult(model, encoding, quality)
