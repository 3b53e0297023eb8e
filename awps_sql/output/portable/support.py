"""The models and statements that an engine cannot express. Each refusal names the option that avoids it."""

from collections.abc import Iterator, Sequence

from ...compiler import Sql
from ...encoding.attribute import TEXT_KINDS
from ...errors import OptionError
from ...methods.graded.predictor import GradedPredictor
from ...scoring.fitted import FittedModel
from .cells import SECONDS_PER_DAY
from .dialect import Layer, PortableDialect

# Each method that can be exported -> how to make its statement smaller.
_SIZE_OPTIONS = {
    "graded": "fewer --rounds",
    "naive_bayes": "fewer --bins",
    "rules": "a lower --max-rules or --coverage",
    "tree": "a lower --max-depth",
}


def validate_model(sql: PortableDialect, fitted: FittedModel) -> None:
    for cause, remedy in _list_obstacles(fitted):
        raise OptionError(
            f"cannot export {cause} to {sql.title}: {remedy}, or export to duckdb, postgres or spark"
        )


def _list_obstacles(fitted: FittedModel) -> Iterator[tuple[str, str]]:
    if fitted.method.name not in _SIZE_OPTIONS:
        yield f'the method "{fitted.method.name}"', f"fit with a --method among {', '.join(_SIZE_OPTIONS)}"
    if isinstance(fitted.predictor, GradedPredictor) and fitted.predictor.vote:
        yield "a vote of training rows", "fit with --vote no"
    if fitted.related:
        yield "features of related tables", "write them with awps features, and fit on that table"
    for column in fitted.columns:
        attribute, name = column.attribute, column.attribute.column
        if attribute.part in TEXT_KINDS:
            yield f'the free text or tags of "{name}"', "leave that column out with --exclude"
        if arrays := [source.column for source in attribute.inputs if source.array_name]:
            yield f'the array "{arrays[0]}"', "give each element a column, or leave it out with --exclude"
        if attribute.parsed_type == "time" and not 0 <= column.range[0] <= column.range[1] < SECONDS_PER_DAY:
            yield f'the durations of "{name}"', "convert them to numbers, or leave them out with --exclude"


def validate_size(
    sql: PortableDialect, fitted: FittedModel, layers: Sequence[Layer], text: Sql, *, has_reasons: bool
) -> None:
    sizes = [
        (len(text.encode()), sql.max_bytes, "bytes"),
        (sum(map(len, layers)), sql.max_variables, "intermediate columns"),
        (len(layers), sql.max_layers, "joins"),
    ]
    for size, limit, unit in sizes:
        if size > limit:
            raise OptionError(
                f"the SELECT has {size:,} {unit}, and the limit for {sql.title} is {limit:,}:"
                f" {'lower or omit --reasons, or ' * has_reasons}fit with"
                f" {_SIZE_OPTIONS[fitted.method.name]}, or with fewer columns (--exclude)"
            )
