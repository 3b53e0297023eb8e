"""The text of every file of sql/, by stage name."""

from support.paths import ROOT

TEXTS = {
    path.relative_to(ROOT / "sql").with_suffix("").as_posix(): path.read_text(encoding="utf-8")
    for path in sorted((ROOT / "sql").rglob("*.sql"))
}
STAGES = [name for name in TEXTS if not name.startswith("functions/")]
