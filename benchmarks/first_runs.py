"""A new user's first run: how long `demo` takes, and whether it ends with a verdict and its cause.

    python benchmarks/first_runs.py [--repeats 5]

The baseline is the other way to a first verdict: two runs of the built-in suite.
Exits 1 unless every demo finds the regression and the call behind it, in under 30 s.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter

import trials

MOST_SECONDS = 30
CAUSE = re.compile(r"\nregressed .*\n(?:  .*\n)*  new call .*(?:copy_through_temporary|cuMemAlloc)")


def demo_met() -> bool:
    started = time.perf_counter()
    words = [sys.executable, "-m", "steadybench", "demo"]
    printed = subprocess.run(words, capture_output=True, text=True).stdout
    seconds, is_found = time.perf_counter() - started, bool(CAUSE.search(printed))
    causes = ", ".join(re.findall(r"^  (\S.*?): ", printed, re.MULTILINE))
    print(f"demo: {seconds:.1f} s, {'found' if is_found else 'NOT found'}: {causes}", flush=True)
    return seconds < MOST_SECONDS and is_found


def two_runs() -> None:
    with tempfile.TemporaryDirectory() as folder:
        first, second = (trials.command("run", "--format", "json", cwd=folder) for _ in range(2))
    verdicts = dict(Counter(row["verdict"] for row in second.rows))
    print(f"two runs: {first.seconds:.0f} s, then {second.seconds:.0f} s: {verdicts}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--repeats", type=int, default=5)
    met = [demo_met() for _ in range(parser.parse_args().repeats)]
    two_runs()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
