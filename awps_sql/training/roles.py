"""The roles that the user assigns to columns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from ..errors import OptionError
from ..options import validate_choice
from ..sources import Source

SINGLE_ROLES = ("target", "key", "group", "split_by", "weight")
LISTED_ROLES = ("exclude", "include", "categorical", "text")


@dataclass(frozen=True)
class ColumnRoles:
    target: str
    key: str | None = None
    positive: Any = None
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    categorical: Sequence[str] = ()
    case: str | None = None
    text: Sequence[str] = ()
    group: str | None = None
    split_by: str | None = None
    weight: str | None = None

    def __post_init__(self) -> None:
        validate_choice("case", self.case, (None, "keep", "ignore"))
        for role in LISTED_ROLES:
            names = getattr(self, role)
            names = [names] if isinstance(names, str) else [] if names is None else list(map(str, names))
            object.__setattr__(self, role, names)

    def is_included(self, column: str) -> bool:
        """Whether the user overrides the automatic exclusion of `column`."""
        return column in self.include or column in self.categorical

    def resolve_names(self, source: Source) -> Self:
        """The same roles, with the source's exact column names."""
        names: dict[str, Any] = {role: source.find_columns(getattr(self, role)) for role in LISTED_ROLES}
        for role in SINGLE_ROLES:
            if (name := getattr(self, role)) is not None:
                [names[role]] = source.find_columns([str(name)], f"{role} column")
                if role in ("group", "split_by", "weight") and names[role] == names["target"]:
                    raise OptionError(f"the target cannot also be the {role} column")
        if conflicts := set(names["text"]) & set(names["categorical"]):
            raise OptionError(f'"{min(conflicts)}" cannot be both text and categorical')
        return replace(self, **names)


ROLE_NAMES = [role.name for role in fields(ColumnRoles)]
