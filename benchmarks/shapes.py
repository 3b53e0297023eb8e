"""Times each method and action through SQL, Python and the command line, on generated tables of many shapes.

python benchmarks/shapes.py [--methods graded,paper] [--shapes small,wide] [--actions fit,predict]

With no option it follows the plan below. With any, it measures all that those name, in every interface.
LightGBM's trip through pandas is the peer.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from common import print_markdown
from shape_actions import ACTIONS, INTERFACES, PEER
from shape_tables import SHAPES, generate_tables

OTHER_METHODS = ("paper", "pmc", "rules", "naive_bayes", "tree", "forest", "kmeans", "ensemble")
ALL_ACTIONS = ("fit", *ACTIONS)
PYTHON = ("python",)
# Shapes, methods, actions and interfaces. Each line stands for all their combinations.
Part = tuple[Sequence[str], Sequence[str], Sequence[str], Sequence[str]]
PLAN: list[Part] = [
    (list(SHAPES), ["graded", PEER], ["fit"], PYTHON),
    (list(SHAPES), ["graded", PEER], ["predict"], INTERFACES),
    (["small", "medium"], ["graded"], ALL_ACTIONS, INTERFACES),
    (["wide", "classes", "many_values", "free_text"], ["graded"], ["explain", "evaluate", "export"], PYTHON),
    (["small"], OTHER_METHODS, ["fit", "predict", "explain"], INTERFACES),
    (["small"], OTHER_METHODS, ["reasons", "evaluate", "drift", "report", "export"], PYTHON),
    (["medium"], OTHER_METHODS, ["fit", "explain"], PYTHON),
    (["medium"], OTHER_METHODS, ["predict"], INTERFACES),
    (["long", "wide", "classes"], ["paper", "forest"], ["fit", "predict"], PYTHON),
]

# (shape, method, action, interface) -> seconds or why there are none, and the peak gigabytes by then.
Results = dict[tuple[str, str, str, str], tuple[float | str | None, float]]


def list_steps(plan: Sequence[Part]) -> dict[str, dict[str, list[str]]]:
    """By shape and method. The other actions need the model, so a fit from Python always comes first."""
    steps: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(lambda: ["fit:python"]))
    for shape, method, action, interface in (each for part in plan for each in product(*part)):
        is_offered = method != PEER or (action == "predict" and interface == "python")
        if (step := f"{action}:{interface}") not in steps[shape][method] and is_offered:
            steps[shape][method].append(step)
    return steps


def measure_shape(shape: str, steps: dict[str, list[str]]) -> Results:
    """Each method has a process of its own, which gives its peak memory."""
    results: Results = {}
    with tempfile.TemporaryDirectory() as directory:
        generate_tables(path := Path(directory) / "shape.duckdb", SHAPES[shape])
        for method, method_steps in steps.items():
            program = Path(__file__).resolve().with_name("shape_actions.py")
            command = [sys.executable, str(program), str(path), shape, method, *method_steps]
            child = subprocess.run(command, stdout=subprocess.PIPE, text=True, cwd=directory, check=True)
            for action, interface, *values in map(json.loads, child.stdout.splitlines()):
                results[shape, method, action, interface] = tuple(values)
            print(shape, method, file=sys.stderr, flush=True)
    return results


def format_seconds(seconds: float | str | None) -> str:
    if not isinstance(seconds, float):
        return seconds or "-"
    return f"{seconds:.{0 if seconds > 10 else 1 if seconds > 1 else 2}f}"


def print_shape(results: Results, shape: str, methods: Sequence[str]) -> None:
    rows = []
    for action in ALL_ACTIONS:
        row = {}
        for method in methods:
            values = [
                format_seconds(results.get((shape, method, action, interface), (None, 0))[0])
                for interface in INTERFACES
            ]
            row[method] = values[1].strip("-") if values[0] == values[2] == "-" else " / ".join(values)
        rows += [{"action": action} | row] * any(row.values())
    peaks = {m: f"{max(gb for key, (_, gb) in results.items() if key[1] == m):.1f}" for m in methods}
    print_markdown(
        f"{shape}: seconds through SQL / Python / CLI, or Python alone",
        [*rows, {"action": "peak GB"} | peaks],
    )


def main() -> None:
    def split_names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    everything = {
        "shapes": list(SHAPES),
        "methods": ["graded", *OTHER_METHODS, PEER],
        "actions": ALL_ACTIONS,
        "interfaces": INTERFACES,
    }
    for option, choices in everything.items():
        parser.add_argument(f"--{option}", type=split_names, help=", ".join(choices))
    arguments = vars(parser.parse_args())
    shapes, methods, actions, interfaces = (
        arguments[option] or choices for option, choices in everything.items()
    )
    plan = [(shapes, methods, actions, interfaces)] if any(arguments.values()) else PLAN
    for shape, steps in list_steps(plan).items():
        print_shape(measure_shape(shape, steps), shape, list(steps))


if __name__ == "__main__":
    main()
