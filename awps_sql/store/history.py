"""A model's versions: which one is current, which are kept, and which are removed next."""

from dataclasses import dataclass
from operator import itemgetter
from typing import Self

from ..errors import ModelError
from .format import Info

_get_number = itemgetter("version")


@dataclass(frozen=True)
class History:
    """The `info` rows of a model. A removed version keeps its row, with no `state`."""

    current: Info
    past: list[Info]

    @property
    def rows(self) -> list[Info]:
        return [self.current, *self.past]

    @property
    def kept(self) -> list[Info]:
        return [info for info in self.past if info["state"] is not None]

    @property
    def versions(self) -> list[Info]:
        """Those that can be loaded, oldest first."""
        return sorted([self.current, *self.kept], key=_get_number)

    @property
    def next_number(self) -> int:
        return max(map(_get_number, self.rows)) + 1

    def get_version(self, number: int) -> Info:
        versions = {info["version"]: info for info in self.versions}
        if number not in versions:
            is_removed = number in map(_get_number, self.past)
            raise ModelError(
                f'the model "{self.current["name"]}" {"no longer keeps" if is_removed else "has no"} version'
                f" {number}; it has {', '.join(map(str, versions))}"
            )
        return versions[number]

    def get_previous_version(self) -> Info:
        """The version that the current one replaced, which after a rollback is not the next lower number."""
        if (number := self.current["replaced_version"]) is None:
            others = ", ".join(str(info["version"]) for info in self.kept)
            raise ModelError(
                f'the model "{self.current["name"]}" has no earlier version to go back to'
                + (f"; with --to (in Python, to=) it can go to {others}" if others else "")
            )
        return self.get_version(number)

    def switch_to(self, info: Info) -> Self:
        past = [row for row in self.rows if row["version"] != info["version"]]
        return type(self)(info, sorted(past, key=_get_number))

    def update_version(self, number: int, changes: Info) -> Self:
        current, *past = (info | changes if info["version"] == number else info for info in self.rows)
        return type(self)(current, past)

    def remove_version(self, number: int) -> Self:
        return self.update_version(number, {"state": None, "notes": None})

    def prune_versions(self) -> Self:
        """Versions that were rolled back are removed first, so that bad refits never evict a good one."""
        replaced = {info["version"]: info["replaced_version"] for info in self.rows}
        lineage = [self.current["version"]]
        while parent := replaced.get(lineage[-1]):
            lineage.append(parent)
        by_priority = sorted(map(_get_number, self.kept), key=lambda number: (number not in lineage, -number))
        history = self
        for number in by_priority[self.current["keep_versions"] :]:
            history = history.remove_version(number)
        return history
