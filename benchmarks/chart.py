"""Draws docs/peers.png from the figures in docs/benchmarks.md.

python benchmarks/chart.py
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

DOCS = Path(__file__).parent.parent / "docs"
PEERS = {"LightGBM": ("#d98c21", "s"), "XGBoost": ("#3f9d69", "^"), "CatBoost": ("#8a63b8", "D")}
AWPS_COLOUR = "#1f6db5"
MAX_POINTS = 4.5


def read_table_after(heading: str) -> pd.DataFrame:
    """Each cell's first number, without the row of means."""
    text = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    [block, *_] = re.findall(r"(?:^\|.*\n)+", text[text.index(heading) :], re.M)
    names, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in block.splitlines())
    cells = pd.DataFrame(rows[:-1], columns=names).set_index("table")
    return cells.map(lambda cell: float(cell.split()[0]))[::-1]


def main() -> None:
    accuracy, seconds = (
        read_table_after("Accuracy in percent"),
        read_table_after("Seconds to score a million rows"),
    )
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
    for peer, (colour, marker) in PEERS.items():
        style = {"color": colour, "marker": marker, "s": 28, "zorder": 3}
        lead = accuracy.graded - accuracy[peer]
        left.scatter(lead.clip(upper=MAX_POINTS), lead.index, label=peer, **style)
        for table, points in lead[lead > MAX_POINTS].items():
            left.annotate(f"  {points:.0f}", (MAX_POINTS, table), va="center", fontsize=8)
        right.scatter(seconds[peer] / seconds["graded, Python"], seconds.index, **style)
    left.set(title="Our lead in accuracy, in points", xlim=(-3, MAX_POINTS + 0.7))
    right.set(title="Our scoring speed, table to table", xscale="log")
    right.set_xticks([0.5, 1, 2, 4, 8], ["0.5×", "1×", "2×", "4×", "8×"])
    right.minorticks_off()
    for axes, level in ((left, 0), (right, 1)):
        axes.axvline(level, color=AWPS_COLOUR)
        axes.grid(axis="y", color="#eeeeee")
        axes.spines[["top", "right"]].set_visible(False)
    title = "Right of the line, awps-sql is ahead of"
    figure.legend(loc="outside lower center", ncols=len(PEERS), frameon=False, title=title)
    figure.savefig(DOCS / "peers.png", dpi=110)


if __name__ == "__main__":
    main()
