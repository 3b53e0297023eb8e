"""A stage: one SELECT in a file of sql/, whose header declares its inputs."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_HEADER = re.compile(r"(?:--.*\n)*")
_DECLARATION = re.compile(r"(?:Reads|Parameters):([^.]*)\.")


@dataclass(frozen=True)
class Stage:
    name: str
    text: str
    input_names: frozenset[str]

    def validate_inputs(self, names: Collection[str]) -> None:
        missing, extra = sorted(self.input_names - set(names)), sorted(set(names) - self.input_names)
        if missing or extra:
            raise TypeError(f"stage {self.name}: missing inputs {missing}, undeclared inputs {extra}")


@cache
def load_stage(name: str) -> Stage:
    text = files("awps_sql.sql").joinpath(f"{name}.sql").read_text(encoding="utf-8")
    declarations = _DECLARATION.findall(_HEADER.findall(text)[0])
    return Stage(name, text, frozenset(re.findall(r"\w+", " ".join(declarations))))
