"""Encodes a `TrainingTable`, whose columns are known, with an expression per column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..compiler import Relation, Sql, join_balanced
from ..encoding.attribute import TEXT_KINDS, Attribute, deduplicate_by_column, list_attribute_ids
from ..encoding.datasets import EncodedTable, RowWeights, TextColumns
from ..encoding.encoder import Column, Encoder, read_codebook, unpivot_codes, unpivot_texts
from ..encoding.fields import build_row_text, build_sort_key
from ..encoding.labels import Target, encode_target
from ..encoding.raw_values import RawValues, count_by_class, count_raw_values, parse_raw_values
from ..encoding.values import Binning, ValueDomain, build_domain, infer_date_styles, infer_kinds
from ..limits import MAX_ATTRIBUTES, SUB_BINS_PER_BIN
from ..methods.base import Method
from ..pipeline import EagerRunner, Scalar, require_value
from ..sources import normalize_name
from .assembly import assemble_table
from .columns import TrainingTable
from .splits import SplitFields
from .weights import compute_row_weights


@dataclass(frozen=True)
class EncodingResult:
    table: EncodedTable
    columns: list[Column]
    # The labelled rows of `TrainingTable.fields`.
    fields: Relation
    target: Target
    raw_values: RawValues
    domain: ValueDomain


def encode_table(run: EagerRunner, table: TrainingTable, method: Method) -> EncodingResult:
    binning = method.get_binning()
    if not method.supports_text:
        table = _exclude_free_text(table)
    weights = None
    if table.roles.weight and (
        weights := compute_row_weights(
            run, table.fields, partial(_hash_rows, run, table.fields, table.attributes)
        )
    ):
        table = replace(table, fields=_join_weights(run, table.fields, weights))
    inference = _KindInference(run, table, binning, is_weighted=weights is not None)
    target, fields = inference.target, inference.fields
    values, kinds, attributes = inference.infer_attributes()
    # Only MDL binning reads the class counts.
    binned_values = inference.apply_weights(values, attributes) if binning.strategy == "mdl" else values
    domain = build_domain(run, target, binned_values, kinds, binning, table.roles.case)
    columns = read_codebook(run, domain, attributes, domain.sub_bin_thresholds)
    encoder = create_training_encoder(
        run, domain, run.engine.list_numeric_fields(table.types), target.row_count
    )
    wide_codes = run.materialize_query("encoded", encoder.encode(fields, columns))

    text = None
    if text_ids := list_attribute_ids(attributes, *TEXT_KINDS):
        text = TextColumns(
            texts=run.cache("texts", unpivot_texts(run, fields, text_ids)),
            attribute_ids=text_ids,
            tag_attribute_ids=list_attribute_ids(attributes, "tags") or [0],
            is_all_text=len(text_ids) == len(attributes),
        )
    source = SplitFields(
        fields=fields,
        has_groups=bool(table.group_column),
        group_column=table.group_column,
        time_column=table.roles.split_by,
        is_aggregated=bool(weights and weights.is_aggregated),
        hash_rows=partial(_hash_rows, run, fields, attributes),
    )
    tie_fields = [*(f"a{number}" for number in text_ids), *_list_split_fields(table)]
    tie_breaks = [build_sort_key(run.sql, run.sql.quote_name("f", name)) for name in tie_fields]
    if weights:
        tie_breaks.append(Sql("f.row_weight"))
    encoded = assemble_table(
        run,
        source,
        target,
        domain,
        codes=unpivot_codes(run, wide_codes, columns),
        wide_codes=wide_codes,
        has_text=bool(text),
        text=text,
        tie_breaks=tie_breaks,
        seed=method.seed,
        weights=weights,
    )
    return EncodingResult(encoded, columns, fields, target, values, domain)


def create_training_encoder(
    run: EagerRunner, domain: ValueDomain, numeric_fields: Collection[str], row_count: Scalar[int]
) -> Encoder:
    # With every sub-bin, the encoder for many rows takes as many times longer to plan.
    return Encoder(run, domain, numeric_fields, require_value(row_count) // SUB_BINS_PER_BIN)


def _exclude_free_text(table: TrainingTable) -> TrainingTable:
    """As categories, whole texts would be stored in the model."""
    names = [a.name for a in table.attributes if a.part == "text" and not table.roles.is_included(a.name)]
    return replace(
        table,
        attributes=[replace(attribute, part=None) for attribute in table.attributes],
        exclusion_reasons=dict.fromkeys(names, "it is free text") | table.exclusion_reasons,
    )


def _join_weights(run: EagerRunner, fields: Relation, weights: RowWeights) -> Relation:
    return run.inline_query(
        "weighted_fields",
        t"""SELECT f.*, w.weight, w.frequency, w.effective_weight
        FROM {fields} AS f JOIN {weights.rows} AS w ON f.row_id = w.row_id""",
    )


def _list_split_fields(table: TrainingTable) -> list[str]:
    return ["row_group"] * bool(table.group_column) + ["row_time"] * bool(table.roles.split_by)


def _hash_rows(
    run: EagerRunner, fields: Relation, attributes: Sequence[Attribute], rows: Relation
) -> Relation:
    sql = run.sql
    texts = {
        a: sql.translate(t"coalesce(as_text({sql.quote_name('f', a.field)}), '')")
        for a in deduplicate_by_column(attributes)
    }
    lengths = [sql.render(t"length({text})") for a, text in texts.items() if a.part in TEXT_KINDS]
    row_text, text_length = build_row_text(sql, texts.values()), join_balanced([Sql("0"), *lengths], "+")
    return run.inline_query(
        "row_digests",
        t"""SELECT f.row_id, md5({row_text}) AS digest, {text_length} AS text_length
        FROM {fields} AS f JOIN {rows} AS r ON f.row_id = r.row_id""",
    )


class _KindInference:
    """Infers the kinds of a table's attributes from its labelled `fields`."""

    def __init__(
        self, run: EagerRunner, table: TrainingTable, binning: Binning, *, is_weighted: bool
    ) -> None:
        self._run, self._table, self._binning, self._is_weighted = run, table, binning, is_weighted
        roles, self.fields = table.roles, table.fields
        positive = None if roles.positive is None else str(roles.positive)
        self.target: Target = encode_target(
            run, table.fields, roles.target, positive, roles.case, is_weighted=is_weighted
        )
        if self.target.unlabelled_rows:
            is_labelled = t"as_text(f.label) IN (SELECT l.label FROM {self.target.label_codes} AS l)"
            self.fields = run.inline_query(
                "labelled_fields", t"SELECT f.* FROM {table.fields} AS f WHERE {is_labelled}"
            )

    def infer_attributes(self) -> tuple[RawValues, Relation, list[Attribute]]:
        """The raw values, the kinds, and the attributes that are not excluded. All include the date parts."""
        run, attributes, styles = self._run, self._table.attributes, {}
        values = self.parse_values(attributes, self._table.raw_value_counts)
        kinds, rows = self.infer_kinds(attributes, values)
        if any(row["parsed_type"] == "date" for row in rows):
            for style in run.engine.fetch_rows(run.sql.select_all(infer_date_styles(run, values, kinds))):
                styles[style["attribute_id"]] = {name: style[name] for name in ("time_style", "first_year")}
        if any(row["kind"] == "date" for row in rows) and (parts := self._find_date_parts(values, kinds)):
            attributes, values = [*attributes, *parts], values.append(run, self.parse_values(parts))
            kinds, rows = self.infer_kinds(attributes, values)
        included = [
            replace(
                a,
                parsed_type=row["parsed_type"],
                allows_later_dates=row["parsed_type"] == "date",
                **styles.get(a.date_number or a.number, {}),
            )
            for a, row in zip(attributes, rows, strict=True)
            if not row["exclusion_reason"]
        ]
        return values, kinds, included

    def parse_values(self, attributes: Sequence[Attribute], counts: Relation | None = None) -> RawValues:
        run, row_count = self._run, require_value(self.target.row_count)
        counts = counts or count_raw_values(run, self.fields, attributes, self._table.types, row_count)
        values = parse_raw_values(run, self.target, counts)
        if not (
            rows := [(a.number, level, index) for a in attributes for index, level in enumerate(a.levels, 1)]
        ):
            return values
        levels = run.inline_query(
            "levels", run.sql.select_values(["attribute_id", "raw_value", "ordinal"], rows)
        )
        return replace(
            values, parsed=run.materialize("encode/kinds/ranked_levels", parsed=values.parsed, levels=levels)
        )

    def apply_weights(self, values: RawValues, attributes: Sequence[Attribute]) -> RawValues:
        """`values` with the class counts of these `attributes` in effective rows, for significance tests."""
        if not self._is_weighted:
            return values
        run, row_count = self._run, require_value(self.target.row_count)
        counts = count_raw_values(
            run, self.fields, attributes, self._table.types, row_count, is_weighted=True
        )
        return replace(values, class_counts=count_by_class(run, self.target, counts))

    def infer_kinds(
        self, attributes: Sequence[Attribute], values: RawValues
    ) -> tuple[Relation, list[dict[str, Any]]]:
        """The relation `kinds`, and its rows in the order of the `attributes`."""
        run, table, null = self._run, self._table, self._run.sql.translate(t"cast(NULL AS TEXT)")
        rows = [
            {
                "attribute_id": a.number,
                "attribute": a.name,
                "is_categorical": a.name in table.roles.categorical,
                "is_included": a.name in table.roles.include or bool(a.part or a.levels or a.array_name),
                "may_hold_text": run.engine.get_type_family(table.types[a.field]) == "text"
                and not a.local_format,
                "is_enum": a.name in table.enum_columns and not a.levels,
                "kind": "category" if a.levels else a.part if a.part in TEXT_KINDS else null,
                "exclusion_reason": table.exclusion_reasons.get(a.name, null),
            }
            for a in attributes
        ]
        columns = run.inline_query("columns", run.sql.select_values(list(rows[0]), map(dict.values, rows)))
        kinds = infer_kinds(run, self.target, values, columns, self._binning)
        return kinds, run.engine.fetch_rows(t"SELECT * FROM {kinds} AS k ORDER BY attribute_id")

    def _find_date_parts(self, values: RawValues, kinds: Relation) -> list[Attribute]:
        attributes, parts = self._table.attributes, list[Attribute]()
        names = {normalize_name(attribute.name) for attribute in attributes}
        values = self.apply_weights(values, attributes)
        for row in self._run.fetch_rows(
            "encode/kinds/date_parts", kinds=kinds, parsed=values.parsed, raw_class_counts=values.class_counts
        ):
            date, number = attributes[row["attribute_id"] - 1], len(attributes) + len(parts) + 1
            if (
                normalize_name(name := f"{date.name} ({row['part']})") not in names
                and number <= MAX_ATTRIBUTES
            ):
                parts.append(
                    replace(
                        date,
                        number=number,
                        name=name,
                        part=row["part"],
                        date_number=date.number,
                        date_name=date.name,
                    )
                )
        return parts
