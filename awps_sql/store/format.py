"""The stored format: the `info` row, and the names of a version's tables and views.

The dataclasses of `FittedModel` declare the tables and scalars. Changing one needs a step in migrations/.
"""

import json
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from ..compiler import Dialect, Relation
from ..encoding.attribute import Attribute
from ..encoding.encoder import read_codebook
from ..engines import Engine
from ..methods import make_method
from ..methods.base import Method
from ..pipeline import EagerRunner
from ..pipeline.stored_fields import Tables, deserialize
from ..pipeline.views import ViewBuilder
from ..related.features import FeatureSet
from ..scoring.fitted import FitMetadata, FittedModel, list_view_names
from . import migrations

FORMAT_VERSION = 3
PRODUCT = "awps-sql"
# With their values for a model that has no estimate.
_ESTIMATE_COLUMNS = {
    "estimated_accuracy": None,
    "baseline_accuracy": None,
    "estimate_rows": 0,
    "estimate_low": None,
    "estimate_high": None,
    "estimated_auc": None,
    "estimated_average_precision": None,
    "estimated_lift": None,
}
_DEFAULT_KEEP_VERSIONS = 3

type Info = dict[str, Any]


def build_info(
    engine: Engine,
    fitted: FittedModel,
    name: str,
    recipe: Mapping[str, Any],
    notes: list[str],
    *,
    row_count: int,
    unlabelled_rows: int,
    split: str,
    estimate: Mapping[str, Any],
) -> Info:
    """The `info` row of a new model. `recipe` is what `refit` needs, and `state` what scoring needs."""
    summary, (tables, scalars) = fitted.summary, fitted.serialize()
    positive = engine.fetch_rows(
        t"SELECT raw_value FROM {summary.labels} AS l WHERE class_id = {summary.positive_id}"
    )
    state = {"attributes": list(map(asdict, fitted.attributes)), "tables": list(tables), "scalars": scalars}
    state |= {"related": fitted.related.serialize()} if fitted.related else {}
    return {
        "name": name,
        "method": fitted.method.name,
        "target": fitted.target,
        "positive_class": positive[0]["raw_value"] if positive else None,
        "training_rows": row_count,
        "unlabelled_rows": unlabelled_rows,
        "attribute_count": len(fitted.attributes),
        "class_count": summary.class_count,
        **{column: estimate.get(column, default) for column, default in _ESTIMATE_COLUMNS.items()},
        "split": split,
        "threshold": None,
        "version": 1,
        "replaced_version": None,
        "keep_versions": _DEFAULT_KEEP_VERSIONS,
        "fitted_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "model_id": str(uuid.uuid4()),
        "product": PRODUCT,
        "format_version": FORMAT_VERSION,
        "notes": json.dumps(notes, ensure_ascii=False),
        "options": json.dumps(asdict(fitted.method)),
        "recipe": json.dumps(recipe, ensure_ascii=False, default=str),
        "state": json.dumps(state, ensure_ascii=False),
    }


def read_method(info: Info) -> Method:
    return make_method(info["method"], json.loads(info["options"]))


def read_metadata(info: Info) -> FitMetadata:
    return deserialize(FitMetadata, {}, _read_state(info)["scalars"]["metadata"])


def _read_state(info: Info) -> dict[str, Any]:
    return json.loads(migrations.migrate_info(info)["state"])


@dataclass(frozen=True)
class StoredVersion:
    """One version of a model in its schema: the current one, or one that is kept beside it."""

    sql: Dialect
    schema: str
    info: Info
    is_kept: bool = False

    @property
    def needs_migration(self) -> bool:
        return self.info["format_version"] < FORMAT_VERSION

    @cached_property
    def suffix(self) -> str:
        """Ends the names of its tables and views."""
        if fit_suffix := self.sql.get_fit_suffix(self.info["model_id"]):
            return json.loads(self.info["state"]).get("name_suffix", "") + fit_suffix
        return f"__v{self.info['version']}" if self.is_kept else ""

    @property
    def table_names(self) -> dict[str, str]:
        """Each table's name in the version's own format -> its name in the schema."""
        if self.needs_migration:
            return {name: name + self.suffix for name in migrations.list_tables(self.info)}
        return {name: name + self.suffix for name in json.loads(self.info["state"])["tables"]}

    @property
    def view_names(self) -> dict[str, str]:
        if self.needs_migration:
            return {name: name + self.suffix for name in migrations.list_views(self.info)}
        return {name: name + self.suffix for name in list_view_names(read_method(self.info))}

    @property
    def tables(self) -> Tables:
        """Its tables in the current format. A migrated one is a SELECT."""
        return migrations.migrate_tables(self.sql, self.info, {n: self.qualify(n) for n in self.table_names})

    def qualify(self, name: str) -> Relation:
        return self.sql.quote_name(self.schema, name + self.suffix)

    def load(self, engine: Engine) -> FittedModel:
        """Writes nothing. Views that are not stored, or not in the current format, are inlined."""
        run, state = EagerRunner(engine), _read_state(self.info)
        inlines_views = self.is_kept or self.needs_migration
        views = ViewBuilder.create_inline(run) if inlines_views else self._create_view_builder()
        fitted = FittedModel.deserialize(views, read_method(self.info), self.tables, state["scalars"])
        attributes = [Attribute(**attribute) for attribute in state["attributes"]]
        return replace(
            fitted,
            target=self.info["target"],
            columns=read_codebook(run, fitted.summary, attributes, fitted.predictor.get_sub_bin_thresholds()),
            weight_column=json.loads(self.info["recipe"])["roles"].get("weight"),
            saved_threshold=self.info["threshold"],
            related=FeatureSet.deserialize(state["related"]) if "related" in state else None,
        )

    def relocate(self, fitted: FittedModel) -> FittedModel:
        """`fitted` as it will be once it is stored as this version."""
        relocated = fitted.relocate(self._create_view_builder(), self.tables)
        return replace(relocated, saved_threshold=self.info["threshold"])

    def _create_view_builder(self) -> ViewBuilder:
        return ViewBuilder(self.sql, lambda name, _: self.qualify(name))
