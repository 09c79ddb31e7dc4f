"""Time and memory of the commands at the usual size, and at ten times as much.

    python benchmarks/scale.py runs         # 700 runs, then 7,000
    python benchmarks/scale.py benchmarks   # 30 runs of 670 benchmarks, then of 6,700

Exits 1 if a command's time or memory grows more than the data.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import histories
from costs import STEADYBENCH, Cost, cost_of

from steadybench.model.run import Run

FACTOR, USUAL_RUNS, USUAL_BENCHMARKS, WINDOW = 10, 700, 670, 30
NAME = "Baseline_PVC_L0v2"
STORED = {
    "list": "list",
    "show": f"show {NAME}",
    "compare": f"compare {NAME} {NAME}",
    "compare, Markdown": f"compare {NAME} {NAME} --format markdown",
    "changes": "changes",
    "dashboard": "dashboard --output-dir site",
    "export": "export --output-dir exported",
    "publish": "publish --remote remote.git",
    "import": "import lines.jsonl --from jsonl --save imported",
    "run": "run --iterations 1",
    "ab": "ab --new-env A=1 --max-pairs 3",
}


def costs_at(runs: list[Run], count: int, benchmarks: int | None, folder: Path) -> dict[str, Cost]:
    if benchmarks:
        latest = [run for run in runs if run.name == NAME][-count:]
        histories.write(histories.widened(latest, benchmarks), folder / ".steadybench")
    else:
        histories.write(histories.lengthened(runs, count), folder / ".steadybench")
    numbers = list(range(benchmarks or 100))
    lines = (json.dumps({"label": f"case {n}", "value": n + 1, "unit": "us"}) for n in numbers)
    (folder / "lines.jsonl").write_text("\n".join(lines))
    (folder / "steadybench.toml").write_text(
        f'[[benchmark]]\nname = "case {{n}}"\ncommand = "true"\nmatrix.n = {numbers}\n'
    )
    subprocess.run(["git", "init", "--quiet", "--bare", folder / "remote.git"], check=True)
    return {name: cost_of([*STEADYBENCH, *line.split()], folder) for name, line in STORED.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=("runs", "benchmarks"), help="what grows")
    parser.add_argument("--history", type=Path, default=histories.REAL_HISTORY)
    arguments = parser.parse_args()
    runs, found = histories.real_runs(arguments.history), []
    for factor in (1, FACTOR):
        size = (USUAL_RUNS * factor, None)
        if arguments.what == "benchmarks":
            size = (WINDOW, USUAL_BENCHMARKS * factor)
        with tempfile.TemporaryDirectory() as folder:
            found.append(costs_at(runs, *size, Path(folder)))
    print(f"| Command | s | s at {FACTOR}× | MiB | MiB at {FACTOR}× |\n|---|--:|--:|--:|--:|")
    growth = []
    for name in STORED:
        usual, large = (costs[name] for costs in found)
        print(
            f"| {name} | {usual.seconds:.1f} | {large.seconds:.1f} "
            f"| {usual.mebibytes:.0f} | {large.mebibytes:.0f} |"
        )
        growth += large.seconds / usual.seconds, large.mebibytes / usual.mebibytes
    print(f"The most growth: {max(growth):.1f} times, for {FACTOR} times the {arguments.what}")
    return int(max(growth) > FACTOR)


if __name__ == "__main__":
    sys.exit(main())
