"""The runner's own cost for each launch, beside hyperfine's, and the time that `--help` takes.

    python benchmarks/launch_cost.py

Both launch `true` few times and many times; the difference is the cost of a launch, with the
program's own time in it. Exits 1 if a target is missed.
"""

import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from costs import STEADYBENCH, all_within, cost_of

FEW, MANY, REPEATS = 50, 1050, 5
MOST_MILLISECONDS, MOST_HELP_SECONDS = 3, 0.25


def main() -> int:
    tools: dict[str, Callable[[str], list[str | Path]]] = {
        "steadybench": lambda n: [*STEADYBENCH, "run", "--no-save", "--iterations", n],
        "hyperfine": lambda n: ["hyperfine", "--shell=none", "--style=none", "--runs", n, "true"],
    }
    extra: dict[str, list[float]] = {name: [] for name in tools}
    with tempfile.TemporaryDirectory() as folder:
        # With so wide a spread the result is settled, so it gets exactly the launches asked for.
        config = '[[benchmark]]\nname = "true"\ncommand = "true"\nspread = 0.99\n'
        Path(folder, "steadybench.toml").write_text(config)
        for _ in range(REPEATS):
            for name, command in tools.items():
                few, many = (cost_of(command(str(n)), Path(folder)).seconds for n in (FEW, MANY))
                extra[name].append((many - few) / (MANY - FEW) * 1000)
    ours, theirs = (statistics.median(extra[name]) for name in tools)
    helping = statistics.median(cost_of([*STEADYBENCH, "--help"]).seconds for _ in range(11))
    print(f"hyperfine: {theirs:.2f} ms a launch")
    targets = [("ms a launch", ours, MOST_MILLISECONDS), ("--help, s", helping, MOST_HELP_SECONDS)]
    return 0 if all_within(targets) else 1


if __name__ == "__main__":
    sys.exit(main())
