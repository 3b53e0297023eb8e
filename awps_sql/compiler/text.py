"""SQL as text. A placeholder takes only `Sql` or a literal, so users' text stays text."""

import re
from collections.abc import Iterable, Sequence

_QUERY_START = re.compile(r"(?i)(\s|\(|--.*\n|/\*(?s:.*?)\*/)*(select|with|from|values|pivot|unpivot)[\s(*]")
_CTE_NAME = re.compile(r'["`]awps_\w+["`]')


class Sql(str):
    """Text that has been rendered, and that may therefore go into a statement as it is."""


# What can follow FROM: the name of a table, view or CTE, or a subquery in parentheses.
type Relation = Sql


def as_subquery(query: Sql) -> Relation:
    return Sql(f"({query})")


def join(parts: Iterable[Sql], separator: str = ", ") -> Sql:
    return Sql(separator.join(parts))


def join_balanced(terms: Sequence[Sql], operator: str) -> Sql:
    """Joins terms as a balanced tree: engines refuse a chain of a thousand."""
    if len(terms) == 1:
        return terms[0]
    left, right = terms[: len(terms) // 2], terms[len(terms) // 2 :]
    return Sql(f"({join_balanced(left, operator)}) {operator} ({join_balanced(right, operator)})")


def prepend_ctes(ctes: dict[Sql, Sql], final: Sql) -> Sql:
    """Omits the CTEs that nothing references."""
    referenced = set(_CTE_NAME.findall(final))
    for name, cte in reversed(ctes.items()):
        referenced.update(_CTE_NAME.findall(cte) if name in referenced else ())
    used = join((cte for name, cte in ctes.items() if name in referenced), ",\n\n")
    return Sql(f"WITH {used}\n\nSELECT * FROM (\n{final}\n) AS result") if used else final


def is_query(text: str) -> bool:
    return bool(_QUERY_START.match(text))
