"""`kmeans`: a row gets the class distribution of the training rows in its cluster."""

from dataclasses import dataclass

from ..compiler import Relation
from ..encoding.datasets import DataSummary, TrainingSet
from ..encoding.training_sets import attach_weights, measure_size
from ..pipeline import Runner, require_value
from ..pipeline.progress import track_loop
from ..pipeline.stored_fields import stored_table
from ..pipeline.views import ViewBuilder
from .base import Method, Predictor, number_option
from .decision_tree import select_bin_ordinals
from .shared import add_gain_weights, normalize_scores, select_equal_importances

_MAX_ITERATIONS = 20
_CLUSTERS_PER_CLASS = 4
_MAX_CLUSTERS, _MAX_DEFAULT_CLUSTERS = 2_000, 64
# Rows times attributes times clusters.
_CELLS_PER_ITERATION = 5_000_000


@dataclass(frozen=True, kw_only=True)
class KMeansPredictor(Predictor):
    value_distances: Relation = stored_table("value_distances")
    cluster_classes: Relation = stored_table("cluster_classes")
    raw_importances: Relation = stored_table("raw_importances")

    def add_views(self, views: ViewBuilder, summary: DataSummary) -> None:
        add_gain_weights(views, summary, self.raw_importances)

    def build_scores(self, run: Runner, summary: DataSummary, codes: Relation) -> Relation:
        assignments, _ = _assign_clusters(run, self.value_distances, codes)
        scores = run.inline_query(
            "cluster_counts",
            t"""SELECT a.row_id, c.class_id, cast(c.row_count AS DOUBLE) AS unnormalized_score
            FROM {assignments} AS a INNER JOIN {self.cluster_classes} AS c ON a.cluster_id = c.cluster_id""",
        )
        return normalize_scores(run, scores)

    def build_explanation(
        self, run: Runner, summary: DataSummary, codes: Relation, row_values: Relation
    ) -> Relation:
        assignments, cell_distances = _assign_clusters(run, self.value_distances, codes)
        return run.inline(
            "methods/kmeans/explain",
            assignments=assignments,
            cell_distances=cell_distances,
            cluster_classes=self.cluster_classes,
            labels=summary.labels,
            row_values=row_values,
        )


@dataclass(frozen=True, kw_only=True)
class KMeans(Method):
    name = "kmeans"
    predictor_type = KMeansPredictor
    min_rows_to_skip_refit = 30_000

    clusters: int | None = number_option(None, 1, _MAX_CLUSTERS, whole=True)

    def fit(self, run: Runner, data: TrainingSet) -> KMeansPredictor:
        class_count = require_value(data.class_count)
        attribute_count = require_value(measure_size(run, data).attribute_count)
        cluster_count = self.clusters or max(
            min(_CLUSTERS_PER_CLASS * class_count, _MAX_DEFAULT_CLUSTERS), class_count
        )
        sample_size = max(_CELLS_PER_ITERATION // (attribute_count * cluster_count), 1_000, 5 * cluster_count)
        rows = run.materialize("encode/sampling/numbered_rows", shuffle=data.shuffle)
        codes = run.materialize(
            "encode/sampling/sample_codes", codes=data.codes, numbered_rows=rows, sample_rows=sample_size
        )
        points = run.materialize("methods/kmeans/points", bin_ordinals=select_bin_ordinals(run, data))
        assignments = run.materialize(
            "methods/kmeans/initial_assignments",
            numbered_rows=rows,
            sample_rows=sample_size,
            cluster_count=cluster_count,
        )
        for _ in track_loop(range(_MAX_ITERATIONS), "round", at_most=True):
            distances = run.materialize(
                "methods/kmeans/value_distances",
                codes=codes,
                points=points,
                assignments=_join_weights(run, data, assignments),
                is_weighted=data.table.is_weighted,
            )
            previous, assignments = assignments, _assign_clusters(run, distances, codes)[0]
            if run.evaluate(
                t"""SELECT count(*) = count(p.row_id) FROM {assignments} AS a
                LEFT JOIN {previous} AS p ON a.row_id = p.row_id AND a.cluster_id = p.cluster_id"""
            ):
                break
        classes = run.materialize(
            "methods/kmeans/cluster_classes",
            assignments=assignments,
            shuffle=attach_weights(run, data.table, data.shuffle),
            is_weighted=data.table.is_weighted,
        )
        # A cluster that the last iteration left empty has no class to predict.
        distances = run.materialize_query(
            "value_distances",
            t"SELECT * FROM {distances} AS v WHERE v.cluster_id IN (SELECT c.cluster_id FROM {classes} AS c)",
        )
        importances = select_equal_importances(run, data)
        return KMeansPredictor(
            value_distances=distances, cluster_classes=classes, raw_importances=importances
        )


def _join_weights(run: Runner, data: TrainingSet, rows: Relation) -> Relation:
    if not data.table.is_weighted:
        return rows
    query = t"SELECT r.*, s.weight FROM {rows} AS r JOIN {data.shuffle} AS s ON r.row_id = s.row_id"
    return run.inline_query("weighted_rows", query)


def _assign_clusters(run: Runner, value_distances: Relation, codes: Relation) -> tuple[Relation, Relation]:
    """Each row's nearest cluster, and each cell's distance to every cluster."""
    cells = run.inline("methods/kmeans/cell_distances", value_distances=value_distances, codes=codes)
    return run.materialize("methods/kmeans/assignments", cell_distances=cells), cells
