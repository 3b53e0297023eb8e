"""Casts a column to a destination's type, or fails where that would change a value."""

from collections.abc import Callable
from string.templatelib import Template

from ..compiler import Sql
from ..engines import Engine
from ..errors import InputError
from ..sources import Source


def cast_exactly(
    engine: Engine, rows: Source, name: str, target_type: str, *, is_output: bool = False
) -> Sql:
    """The column of `rows AS s`, as `target_type`. `is_output` marks a column that scoring added."""
    sql, source_type = engine.sql, rows.columns[name]
    cell = sql.quote_name("s", name)
    if source_type == target_type:
        return cell
    cast = sql.render(t"CAST({cell} AS {Sql(target_type)})")
    round_trip = sql.render(t"CAST({cast} AS {Sql(source_type)})")
    old, new = engine.get_type_family(source_type), engine.get_type_family(target_type)
    if is_output and old == "zoned":
        # The time of scoring takes the table's precision.
        return cast
    if is_output and old == "fraction":
        # A probability may go into a REAL.
        is_exact = t"abs({round_trip} - {cell}) <= 1e-6 * least(abs({cell}), 1)"
    elif old == "text":
        is_exact = _compare_with_text(cell, cast, new)
    elif {old, new} == {"time", "zoned"}:
        # The value would depend on the session's time zone.
        is_exact = t"FALSE"
    elif old in ("integer", "fraction"):
        is_exact = t"{round_trip} = {cell}"
    else:
        is_exact = t"as_text({round_trip}) = as_text({cell})"
    query = sql.translate(
        t"SELECT as_text({cell}) AS example FROM {rows.relation} AS s"
        t" WHERE {cell} IS NOT NULL AND NOT coalesce({is_exact}, FALSE) LIMIT 1"
    )
    if changed := engine.fetch_rows(query):
        raise InputError(
            f'the table\'s column "{name}" is {target_type}, which would round, cut or change the'
            f' {source_type} value "{changed[0]["example"][:60]}": nothing was added'
        )
    return cast


def _compare_with_text(cell: Sql, cast: Sql, family: str) -> Template:
    """Whether `cast`, of this type family, has the value of the text `cell`. A text file has only text."""
    old, new = t"casefold_text(as_text({cell}))", t"casefold_text(as_text({cast}))"

    def compare(normalize: Callable[[Template], Template]) -> Template:
        return t"{normalize(old)} = {normalize(new)}"

    # 1.50 is the number 1.5, but 007 and +31 are codes.
    same_digits = compare(
        lambda x: t"regexp_keep_group(replace({x}, '.', ''), '^-?0*([0-9]*[1-9])?0*(e.*)?$')"
    )
    is_code = t"regexp_matches({old}, '^([+]|-?0[0-9])')"
    same_number = t"parse_number({old}) = parse_number({new}) AND {same_digits} AND NOT {is_code}"
    same_subsecond = compare(lambda x: t"regexp_keep_group({x}, '^[^.]*(?:[.]([0-9]*[1-9]))?.*$')")
    return {
        "text": t"as_text({cell}) = as_text({cast})",
        "integer": same_number,
        "fraction": t"{old} = {new} OR ({same_number})",
        "boolean": t"{cast} IS NOT NULL",
        # Trailing zeros are insignificant: 13:45 is 13:45:00.
        "time": compare(lambda x: t"regexp_keep_group(replace({x}, 't', ' '), '^(.*[^ :.0])?[ :.0]*$')"),
        # Only a fraction of a second can be lost. With no offset, the session's time zone would apply.
        "zoned": t"{same_subsecond} AND regexp_matches({old}, ':.*([-+][0-9]|z$|utc$)')",
        "other": t"{old} = {new}",
    }[family]
