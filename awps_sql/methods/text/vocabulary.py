"""Chooses the terms of a `TextModel`. Each method fits their coefficients in its own way."""

import unicodedata
from dataclasses import dataclass
from functools import cache

from ...compiler import Relation
from ...encoding.datasets import TextColumns, TrainingSet
from ...pipeline import Deferred, Runner, Scalar
from .model import TOKENIZER_VERSION, ClassGroups, TextModel, tokenize_texts

_MAX_CLASS_GROUP_SIZE = 100


@dataclass(frozen=True)
class _Plan:
    group_count: Scalar[int]
    group_size: Scalar[int]
    max_characters: Scalar[int]
    max_terms: Scalar[int]


@dataclass(frozen=True)
class Vocabulary:
    """The `terms` of a `sample` of rows, and their `occurrences` there: row_id, term_id and weight."""

    sample: Relation
    terms: Relation
    occurrences: Relation
    columns: TextColumns
    class_groups: ClassGroups

    def build_model(self, run: Runner, term_logits: Relation) -> TextModel:
        """Quantizes and packs a `logit` per term_id and class_id."""
        weighted = run.materialize(
            "methods/text/weighted_coefficients", terms=self.terms, term_logits=term_logits
        )
        largest = t"greatest(coalesce(max(abs(coefficient)), 0), 1e-3)"
        step = run.evaluate(t"SELECT {largest} / $MAX_QUANTIZED_COEFFICIENT FROM {weighted} AS w")
        packed = run.materialize(
            "methods/text/packed_coefficients",
            coefficients=weighted,
            quantization_step=step,
            first_class_id=self.class_groups.first_class_id,
            output_count=self.class_groups.output_count,
            word_count=self.class_groups.word_count,
        )
        return TextModel(
            terms=self.terms,
            coefficients=packed,
            quantization_step=step,
            class_groups=self.class_groups,
            attribute_ids=self.columns.attribute_ids,
            tag_attribute_ids=self.columns.tag_attribute_ids,
            is_all_text=self.columns.is_all_text,
            tokenizer_version=TOKENIZER_VERSION,
        )


def fit_vocabulary(run: Runner, data: TrainingSet, rows: Relation, first_class_id: Scalar[int]) -> Vocabulary:
    """`rows` has row_id, class_id, shuffle_rank and is_validation."""
    columns = data.table.text
    assert columns, "the table has no text attributes"
    plan = run.fetch_row(
        "methods/text/plan",
        _Plan,
        class_count=data.class_count,
        first_class_id=first_class_id,
        max_group_size=1 if isinstance(data.class_count, Deferred) else _MAX_CLASS_GROUP_SIZE,
    )
    sample = run.materialize(
        "methods/text/sample",
        fit_rows=rows,
        shuffle=data.table.shuffle,
        texts=columns.texts,
        max_characters=plan.max_characters,
    )
    is_sampled = run.sql.render(t"row_id IN (SELECT s.row_id FROM {sample} AS s)")
    texts = run.filter_rows(columns.texts, is_sampled)
    tokens = tokenize_texts(run, texts, columns.tag_attribute_ids, TOKENIZER_VERSION)
    row_terms = run.materialize("methods/text/row_terms", tokens=tokens)
    terms = run.materialize(
        "methods/text/terms",
        row_terms=row_terms,
        sample=sample,
        row_groups=data.table.split_rule.row_groups,
        digit_run_pattern=_build_digit_run_pattern(),
        max_terms=plan.max_terms,
    )
    occurrences = run.materialize("methods/text/occurrences", row_terms=row_terms, terms=terms)
    class_groups = ClassGroups(
        first_class_id=first_class_id,
        class_count=data.class_count,
        group_count=plan.group_count,
        group_size=plan.group_size,
    )
    return Vocabulary(sample, terms, occurrences, columns, class_groups)


@cache
def _build_digit_run_pattern() -> str:
    """Seven consecutive decimal digits of any script. No regular expression class for them is portable."""
    zeros = [code for code in range(0x10000) if unicodedata.decimal(chr(code), None) == 0]
    return f"[{''.join(f'{chr(zero)}-{chr(zero + 9)}' for zero in zeros)}]{{7}}"
