"""What the report reads from a model's tables: importance, effects, patterns and terms."""

from dataclasses import dataclass
from typing import Any

from ..compiler import Relation
from ..encoding.datasets import DataSummary
from ..methods.text.model import TextModel
from ..pipeline import EagerRunner
from ..scoring.fitted import FittedModel

type Records = list[dict[str, Any]]

MAX_PLOTTED_CLASSES = 8
_MAX_ATTRIBUTES = 6
_MAX_BANDS = 8
_MAX_PAIRS = 24
_MAX_PATTERNS = 6
_MAX_TERMS = 10


@dataclass(frozen=True)
class ModelSummary:
    importance: Records
    effects: Records
    # None if the model has no unbiased sample of its training rows.
    patterns: Records | None
    terms: Records


def build_model_summary(run: EagerRunner, fitted: FittedModel) -> ModelSummary:
    summary, predictor = fitted.summary, fitted.predictor
    importances = predictor.build_importances(run, summary, fitted.views["weights"])
    ranked = run.materialize("report/ranked_attributes", importances=importances, kinds=summary.kinds)
    bands = run.materialize(
        "report/bands",
        class_counts=summary.class_counts,
        counts=summary.counts,
        domain=summary.domain,
        kinds=summary.kinds,
        ranked_attributes=ranked,
        max_attributes=_MAX_ATTRIBUTES,
        max_bands=_MAX_BANDS,
    )
    band_labels = run.materialize("report/band_labels", bands=bands)
    effects = run.fetch_rows(
        "report/effects",
        band_labels=band_labels,
        bands=bands,
        class_counts=summary.class_counts,
        counts=summary.counts,
        labels=summary.labels,
        ranked_attributes=ranked,
        class_count=summary.class_count,
        max_classes=MAX_PLOTTED_CLASSES,
        positive_id=summary.positive_id,
    )
    text = predictor.get_text_model()
    return ModelSummary(
        importance=run.engine.fetch_rows(t"SELECT * FROM {ranked} AS a ORDER BY a.rank"),
        effects=effects,
        patterns=_find_patterns(run, fitted, ranked, bands, band_labels),
        terms=_find_top_terms(run, summary, text) if text else [],
    )


def _find_patterns(
    run: EagerRunner, fitted: FittedModel, ranked: Relation, bands: Relation, band_labels: Relation
) -> Records | None:
    summary, patterns = fitted.summary, fitted.predictor.get_sample_patterns()
    if not patterns or not run.has_rows(patterns):
        return None

    def test_groups(counts: Relation) -> Relation:
        return run.materialize("report/patterns/likelihood_ratios", group_counts=counts, patterns=patterns)

    row_bands = run.materialize(
        "report/patterns/row_bands",
        bands=bands,
        pattern_values=fitted.views["pattern_values"],
        patterns=patterns,
        max_classes=MAX_PLOTTED_CLASSES,
        positive_id=summary.positive_id,
    )
    conditions = run.materialize("report/patterns/conditions", band_labels=band_labels, kinds=summary.kinds)
    pairs = test_groups(run.inline("report/patterns/pair_counts", conditions=conditions, row_bands=row_bands))
    best = run.materialize(
        "report/patterns/best_pairs", conditions=conditions, pairs=pairs, max_pairs=_MAX_PAIRS
    )
    triples = run.inline(
        "report/patterns/triple_counts", best_pairs=best, conditions=conditions, row_bands=row_bands
    )
    return run.fetch_rows(
        "report/patterns/top_patterns",
        best_pairs=best,
        conditions=conditions,
        labels=summary.labels,
        ranked_attributes=ranked,
        triples=test_groups(triples),
        max_patterns=_MAX_PATTERNS,
    )


def _find_top_terms(run: EagerRunner, summary: DataSummary, text: TextModel) -> Records:
    # Each word or tag as a text of its own.
    codes = run.inline_query(
        "single_terms",
        t"SELECT term_id AS row_id, attribute_id, term AS raw_value, FALSE AS is_missing"
        t" FROM {text.terms} AS t WHERE term_type = 1 AND term_id > 0",
    )
    return run.fetch_rows(
        "report/top_terms",
        kinds=summary.kinds,
        labels=summary.labels,
        terms=text.terms,
        text_logits=run.cache("term_logits", text.build_logits(run, codes)),
        max_classes=MAX_PLOTTED_CLASSES,
        max_terms=_MAX_TERMS,
        positive_id=summary.positive_id,
    )
