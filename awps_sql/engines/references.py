"""Finds the references to a schema in the text of a view."""

from collections.abc import Iterable

import sqlglot
from sqlglot.tokens import TokenType


def find_schema_qualifiers(
    text: str, dialect: str, database: str, schema: str, objects: Iterable[str]
) -> list[tuple[int, int]]:
    """The start and end of each `schema` in `schema.object` or `database.schema.object`."""
    tokens = sqlglot.tokenize(text, read=dialect)
    names = [token.text.lower() if token.token_type is not TokenType.STRING else None for token in tokens]
    dots = {index for index, token in enumerate(tokens[:-1]) if token.token_type is TokenType.DOT}
    members = {name.rpartition(" ")[2] for name in objects}
    return [
        (token.start, token.end + 1)
        for index, token in enumerate(tokens)
        if names[index] == schema.lower()
        and index + 1 in dots
        and names[index + 2] in members
        and (index - 1 not in dots or names[index - 2] == database.lower())
    ]
