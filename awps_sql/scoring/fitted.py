"""All that scoring needs to know about a model, wherever its tables are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ..compiler import Relation, Sql
from ..encoding.attribute import Attribute
from ..encoding.datasets import DataSummary, Encoding
from ..encoding.encoder import Column
from ..methods.base import Method, Predictor
from ..pipeline import Runner
from ..pipeline.stored_fields import Scalars, Tables, deserialize, serialize, stored_scalar
from ..pipeline.views import ViewBuilder
from ..related.features import FeatureSet

_SHARED_VIEWS = ("class_counts", "classes", "entropy", "value_entropies", "attribute_scores")


@dataclass(frozen=True, kw_only=True)
class FitMetadata:
    """What a fit records for later evaluations, appends and refits."""

    # The texts that stood for a missing label.
    missing_labels: Sequence[str] = stored_scalar("missing_labels")
    key_repeats: bool = stored_scalar("key_repeats")
    group_column: str | None = stored_scalar("group_column")
    # The predictions for the validation rows, as rows of evaluate/predictions/histogram.sql.
    prediction_histogram: Sequence[Sequence[float]] | None = stored_scalar("prediction_histogram")
    validation_positives: int = stored_scalar("validation_positives")
    # The effective size of the validation set, if its rows are not independent.
    independent_rows: float | None = stored_scalar("independent_rows")


EMPTY_METADATA = FitMetadata(
    missing_labels=(),
    key_repeats=False,
    group_column=None,
    prediction_histogram=None,
    validation_positives=0,
    independent_rows=None,
)


@dataclass(frozen=True, kw_only=True)
class FittedModel:
    method: Method
    predictor: Predictor
    summary: DataSummary
    # By the names of `list_view_names`.
    views: Mapping[str, Relation]
    metadata: FitMetadata = EMPTY_METADATA
    # A macro finds its target and its columns as it runs.
    target: str = ""
    columns: Sequence[Column] = ()
    weight_column: str | None = None
    saved_threshold: float | None = None
    # The columns that are computed from related tables, and that the input therefore lacks.
    related: FeatureSet | None = None
    # A stored macro of `build_probabilities`, for a query to call.
    projection_macro: Sql | None = None

    @classmethod
    def create(cls, views: ViewBuilder, method: Method, encoding: Encoding, predictor: Predictor) -> Self:
        class_counts = views.add("class_counts", "rank/class_counts", counts=encoding.counts)
        views.add("classes", "rank/classes", labels=encoding.labels)
        entropy = views.add("entropy", "rank/entropy", class_counts=class_counts)
        value_entropies = views.add(
            "value_entropies", "rank/value_entropies", counts=encoding.counts, class_counts=class_counts
        )
        scores = views.add(
            "attribute_scores", "rank/attribute_scores", entropy=entropy, value_entropies=value_entropies
        )
        summary = DataSummary(
            **vars(deserialize(Encoding, *serialize(encoding))),
            class_counts=class_counts,
            entropy=entropy,
            value_entropies=value_entropies,
            attribute_scores=scores,
        )
        predictor.add_views(views, summary)
        views.add("attributes", "rank/attributes", kinds=summary.kinds, weights=views.relations["weights"])
        views.add(
            "bins", "rank/bins", domain=summary.domain, kinds=summary.kinds, value_entropies=value_entropies
        )
        return cls(method=method, predictor=predictor, summary=summary, views=views.relations)

    @classmethod
    def deserialize(
        cls, views: ViewBuilder, method: Method, tables: Mapping[str, Relation], scalars: Scalars
    ) -> Self:
        encoding = deserialize(Encoding, tables, scalars["encoding"])
        model = cls.create(
            views, method, encoding, deserialize(method.predictor_type, tables, scalars["predictor"])
        )
        return replace(model, metadata=deserialize(FitMetadata, tables, scalars["metadata"]))

    def serialize(self) -> tuple[Tables, Scalars]:
        """Its stored tables by their names, and the scalars of `info.state`."""
        (shared_tables, encoding), (own_tables, predictor) = (
            serialize(self.summary),
            serialize(self.predictor),
        )
        scalars = {"encoding": encoding, "predictor": predictor, "metadata": serialize(self.metadata)[1]}
        return shared_tables | own_tables, scalars

    @property
    def tables(self) -> Tables:
        return self.serialize()[0]

    @property
    def attributes(self) -> list[Attribute]:
        return [column.attribute for column in self.columns]

    @property
    def attribute_columns(self) -> list[str]:
        """The names of the columns that are encoded, features included."""
        return list(dict.fromkeys(source.column for a in self.attributes for source in a.inputs))

    @property
    def input_columns(self) -> list[str]:
        """The names of the columns that an input must have."""
        if not self.related:
            return self.attribute_columns
        names = [name for name in self.attribute_columns if name not in self.related.names]
        return list(dict.fromkeys([*self.related.input_columns, *names]))

    def relocate(self, views: ViewBuilder, tables: Mapping[str, Relation]) -> Self:
        """The same model with these tables elsewhere, and with its views built again."""
        moved = self.deserialize(views, self.method, self.tables | dict(tables), self.serialize()[1])
        return replace(self, predictor=moved.predictor, summary=moved.summary, views=moved.views)

    def build_probabilities(self, run: Runner, wide_codes: Relation, key_column: str = "row_id") -> Relation:
        """If the predictor `can_project`: each row's `key_column`, and a probability for each class."""
        if self.projection_macro and key_column == "row_id":
            return run.inline_query(
                "projected", run.sql.render(t"FROM {self.projection_macro}({str(wide_codes)})")
            )
        attribute_ids = [attribute.number for attribute in self.attributes if attribute.selected]
        return self.predictor.build_projection(run, self.summary, wide_codes, attribute_ids, key_column)


def list_view_names(method: Method) -> tuple[str, ...]:
    return (*_SHARED_VIEWS, *method.predictor_type.view_names, "attributes", "bins")
