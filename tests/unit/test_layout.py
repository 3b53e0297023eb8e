"""The package has the layers that docs/architecture.md describes."""

import ast
from importlib.util import resolve_name
from pathlib import Path

from support.paths import ROOT

PACKAGE = ROOT / "awps_sql"
# Each imports only those before it. `__init__` is the public names, as in `import awps_sql`.
ORDER = (
    *("errors", "limits", "extras", "options", "compiler", "engines", "pipeline", "encoding", "sources"),
    *("related", "methods", "scoring", "deploy", "store", "training", "macros", "output", "model", "api"),
    *("__init__", "sklearn", "cli", "__main__"),
)
FILES = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py"))]


def get_package(file):
    return Path(file.parts[0]).stem


def find_imported_packages(file, code):
    """The top-level packages that a file imports, including local and conditional imports."""
    package = ".".join(["awps_sql", *file.parent.parts])
    for node in ast.walk(ast.parse(code)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        for root, *rest in (name.split(".") for name in names):
            if root == "awps_sql":
                yield rest[0] if rest and rest[0] in ORDER else "__init__"


def test_every_package_is_in_the_layer_order():
    assert set(map(get_package, FILES)) == set(ORDER)


def test_imports_go_in_one_direction():
    backwards = [
        f"{file} imports {part}"
        for file in FILES
        for part in find_imported_packages(file, (PACKAGE / file).read_text(encoding="utf-8"))
        if ORDER.index(part) > ORDER.index(get_package(file))
    ]
    assert not backwards


def test_every_import_form_is_detected():
    code = """
import os, awps_sql.store.catalog
from . import vote
from ... import api, fit
if TYPE_CHECKING:
    from ...model import Model
def later():
    from awps_sql.cli import main
"""
    actual = set(find_imported_packages(Path("methods/graded/fit.py"), code))
    assert actual == {"store", "methods", "api", "__init__", "model", "cli"}


def test_there_are_at_most_eight_top_level_modules():
    assert len({path.stem for path in PACKAGE.glob("*.py")} - {"__init__", "__main__"}) <= 8
