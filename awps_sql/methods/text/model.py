"""Scores free text and tags by their terms: each token, its stem, and each bigram of stems."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from ...compiler import Dialect, Relation, Sql
from ...encoding.datasets import DataSummary
from ...encoding.encoder import unpivot_texts
from ...limits import CLASSES_PER_WORD
from ...pipeline import Deferred, EagerRunner, Runner, Scalar
from ...pipeline.stored_fields import stored_component, stored_scalar, stored_table

# A stored model keeps the version that it was fitted with: see tokens.sql.
TOKENIZER_VERSION = 2


@dataclass(frozen=True, kw_only=True)
class ClassGroups:
    """The classes from `first_class_id` on have logits. A group of them is a row, with a column per class."""

    first_class_id: Scalar[int] = stored_scalar("first_class_id")
    class_count: Scalar[int] = stored_scalar("class_count")
    group_count: Scalar[int] = stored_scalar("group_count")
    group_size: Scalar[int] = stored_scalar("group_size")

    @property
    def output_count(self) -> int:
        """The columns of a group. A macro cannot choose that number as it runs, and so has one."""
        return 1 if isinstance(self.group_size, Deferred) else self.group_size

    @property
    def word_count(self) -> int:
        return ceil(self.output_count / CLASSES_PER_WORD)

    def unpivot_logits(self, run: Runner, rows: Relation, *passthrough: str) -> Relation:
        """From class_group, logit_0 ... to class_id and logit."""
        cells = [[index, run.sql.quote_name(f"logit_{index}")] for index in range(self.output_count)]
        return run.inline(
            "methods/text/predict/class_logits",
            group_logits=rows,
            passthrough_columns=[run.sql.quote_name(name) for name in passthrough],
            unpivoted_columns=run.sql.unpivot(["output_index", "logit"], cells),
            first_class_id=self.first_class_id,
            class_count=self.class_count,
            output_count=self.output_count,
        )

    def unpack_coefficients(self, sql: Dialect) -> list[Sql]:
        """A select list of quantized_0 ..., from the packed scores_0 ..."""
        columns = {}
        for index in range(self.output_count):
            word, field_index = divmod(index, CLASSES_PER_WORD)
            field = t"get_signed_field({f'scores_{word}':name}, {field_index}, $SCORE_BITS, $SCORE_BIAS)"
            columns[f"quantized_{index}"] = sql.translate(t"cast({field} AS DOUBLE)")
        return sql.alias_columns(columns)


@dataclass(frozen=True, kw_only=True)
class TextModel:
    """`texts` has a row per text to score: row_id, attribute_id and raw_value."""

    terms: Relation = stored_table("terms")
    coefficients: Relation = stored_table("term_coefficients")
    quantization_step: Scalar[float] = stored_scalar("quantization_step")
    class_groups: ClassGroups = stored_component("class_groups", ClassGroups)
    # As in `TextColumns`.
    attribute_ids: Sequence[int] | Sql = stored_scalar("attribute_ids")
    tag_attribute_ids: Sequence[int] | Sql = stored_scalar("tag_attribute_ids")
    is_all_text: Scalar[bool] = stored_scalar("is_all_text")
    tokenizer_version: Scalar[int] = stored_scalar("tokenizer_version")

    def select_texts(self, run: Runner, codes: Relation) -> Relation:
        is_text = t"attribute_id IN ({self.attribute_ids}) AND NOT is_missing"
        query = t"SELECT row_id, attribute_id, raw_value FROM {codes} AS c WHERE {is_text}"
        return run.inline_query("texts", query)

    def build_logits(self, run: Runner, codes: Relation) -> Relation:
        """row_id, class_id and logit, for the rows that have a known term."""
        logits = run.cache("group_logits", self._sum_by_row(run, self.select_texts(run, codes)))
        return self.class_groups.unpivot_logits(run, logits, "row_id")

    def build_explanation(self, run: Runner, codes: Relation) -> Relation:
        """`build_logits` for each attribute_id and `tokens`, which is a token or a bigram."""
        logits = self._sum_by_token(run, codes)
        return self.class_groups.unpivot_logits(run, logits, "row_id", "attribute_id", "tokens")

    def build_contributions(
        self, run: Runner, summary: DataSummary, codes: Relation, targets: Relation
    ) -> Relation:
        """row_id, class_id, attribute_id, tokens and contribution, for each row and class in `targets`."""
        return run.inline(
            "methods/text/predict/contributions",
            token_logits=self._sum_by_token(run, codes),
            targets=targets,
            first_class_id=self.class_groups.first_class_id,
            output_count=self.class_groups.output_count,
        )

    @property
    def can_project(self) -> bool:
        return self.class_groups.group_count == 1

    def build_projection(
        self, run: Runner, rows: Relation, wide_codes: Relation, output_count: int
    ) -> Relation:
        """`rows` with the logits text_0 ..., and has_tokens."""
        assert not isinstance(self.attribute_ids, Sql), "a macro has no wide_codes"
        logits = self._sum_by_row(run, unpivot_texts(run, wide_codes, self.attribute_ids))
        return run.inline(
            "methods/text/predict/projection", input_rows=rows, row_logits=logits, output_count=output_count
        )

    def find_unknown_texts(
        self, run: EagerRunner, summary: DataSummary, texts: Relation
    ) -> list[dict[str, Any]]:
        tokens = self._tokenize_texts(run, texts)
        return run.fetch_rows(
            "methods/text/drift/unknown_texts", tokens=tokens, terms=self.terms, kinds=summary.kinds
        )

    def count_terms(
        self, run: Runner, texts: Relation, counts: Relation, value_counts: Relation, domain: Relation
    ) -> tuple[Relation, Relation]:
        """The training and input counts that `drift` compares, with tokens instead of texts."""

        def apportion_counts(counts: Relation, terms: Relation, flags: str) -> Relation:
            return run.materialize(
                "methods/text/drift/counts", value_counts=counts, terms=terms, domain=domain, flags=Sql(flags)
            )

        tokens = self._tokenize_texts(run, texts)
        input_terms = run.materialize("methods/text/drift/input_terms", tokens=tokens, terms=self.terms)
        no_flags = "FALSE AS is_missing, 0 AS is_out_of_range, 0 AS is_after_range"
        return (
            apportion_counts(counts, self.terms, no_flags),
            apportion_counts(value_counts, input_terms, "is_missing, is_out_of_range, is_after_range"),
        )

    def count_known_tokens(self, run: Runner) -> int:
        return run.evaluate(t"SELECT count(*) FROM {self.terms} AS t WHERE term_id > 0 AND term_type = 1")

    def _tokenize_texts(self, run: Runner, texts: Relation) -> Relation:
        return tokenize_texts(run, texts, self.tag_attribute_ids, self.tokenizer_version)

    def _match_terms(self, run: Runner, texts: Relation) -> Relation:
        tokens = self._tokenize_texts(run, texts)
        return run.inline("methods/text/predict/matched_terms", tokens=tokens, terms=self.terms)

    def _sum_by_row(self, run: Runner, texts: Relation) -> Relation:
        packed_sums = run.inline(
            "methods/text/predict/packed_sums",
            matched_terms=self._match_terms(run, texts),
            coefficients=self.coefficients,
            word_count=self.class_groups.word_count,
        )
        return run.inline(
            "methods/text/predict/row_logits",
            packed_sums=run.inline_query("packed_sums", Sql(run.sql.select_all(packed_sums) + run.sql.fence)),
            unpacked_columns=self.class_groups.unpack_coefficients(run.sql),
            quantization_step=self.quantization_step,
            output_count=self.class_groups.output_count,
        )

    def _sum_by_token(self, run: Runner, codes: Relation) -> Relation:
        return run.materialize(
            "methods/text/predict/token_logits",
            matched_terms=self._match_terms(run, self.select_texts(run, codes)),
            coefficients=self.coefficients,
            unpacked_columns=self.class_groups.unpack_coefficients(run.sql),
            quantization_step=self.quantization_step,
            output_count=self.class_groups.output_count,
        )


def tokenize_texts(
    run: Runner, texts: Relation, tag_attribute_ids: Sequence[int] | Sql, version: Scalar[int]
) -> Relation:
    return run.materialize(
        "methods/text/tokens", texts=texts, tag_attribute_ids=tag_attribute_ids, tokenizer_version=version
    )


def select_empty_text_rows(run: Runner) -> Relation:
    """The logits, explanation or contributions of a model with no text."""
    ids = t"0 AS row_id, 0 AS attribute_id, 0 AS class_id"
    query = t"SELECT {ids}, as_text('') AS tokens, 0.0 AS logit, 0.0 AS contribution WHERE FALSE"
    return run.inline_query("empty_text_rows", query)


def list_text_attribute_ids(kinds: Relation) -> tuple[Sql, Sql]:
    """A macro's `attribute_ids` and `tag_attribute_ids`."""
    query = f"SELECT attribute_id FROM {kinds} WHERE kind IN"
    return Sql(f"{query} ('text', 'tags')"), Sql(f"{query} ('tags')")
