"""How long each command takes to start, beside the same command of an earlier commit.

    python benchmarks/startup.py REF [--tries N] [--instructions]

A start is `COMMAND --help`, which imports all that the command always needs. Exits 1 if any is
slower than at REF. `--instructions` counts with valgrind, and so needs no quiet machine.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from costs import cost_of

from steadybench.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]


def starter(source: Path, name: str) -> list[str]:
    variables = ["env", f"PYTHONPATH={source}", "PYTHONDONTWRITEBYTECODE="]
    variables.append("OPENBLAS_NUM_THREADS=1")  # its idle threads spin for a varying time
    return [*variables, sys.executable, "-m", "steadybench", name, "--help"]


def instructions(command: list[str]) -> float:
    """In millions."""
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes"]
    counter.append(f"--cachegrind-out-file={os.devnull}")
    said = subprocess.run([*counter, *command], capture_output=True, text=True, check=True).stderr
    return int(re.findall(r"I\s+refs:\s+([\d,]+)", said)[-1].replace(",", "")) / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("ref")
    parser.add_argument("--tries", type=int, default=11)
    parser.add_argument("--instructions", action="store_true")
    parser.add_argument("--commands", nargs="+", default=list(COMMANDS))
    arguments = parser.parse_args()
    unit, ratios = "million instructions" if arguments.instructions else "ms", []
    print(f"| Command | At {arguments.ref}, {unit} | Now | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", arguments.ref, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for name in arguments.commands:
            both = [starter(source, name) for source in (Path(folder, "src"), ROOT / "src")]
            # The first starts write the bytecode. A command that REF lacks exits 2.
            if subprocess.run(both[0], capture_output=True).returncode:
                continue
            cost_of(both[1])
            if arguments.instructions:
                old, new = map(instructions, both)
            else:
                turns = [[cost_of(one).seconds for one in both] for _ in range(arguments.tries)]
                old, new = (1000 * min(side) for side in zip(*turns, strict=True))
            ratios.append(new / old)
            print(f"| `{name}` | {old:.0f} | {new:.0f} | {new / old:.2f} |", flush=True)
    return int(max(ratios) > 1)


if __name__ == "__main__":
    sys.exit(main())
