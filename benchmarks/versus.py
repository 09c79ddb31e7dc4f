"""Triton against PyTorch over five sizes: `steadybench run` beside triton.testing.perf_report.

    python benchmarks/versus.py --tries 3    # needs a GPU, PyTorch and Triton

Both are whole commands, taken in turn, after one has filled Triton's cache.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from printing import print_table

BODIES = Path(__file__).parent / "bodies"


def timed(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True, check=True
        )
        return time.perf_counter() - started, done.stdout


def by_steadybench():
    seconds, text = timed("-m", "steadybench", "run", BODIES / "versus.py", "--format", "json")
    report = json.loads(text)
    levels = {one["label"]: one["value"] / 1000 for one in report["results"]}
    return seconds, levels, [f"{row['verdict']} ({row['pairs']})" for row in report["rows"]]


def by_perf_report():
    seconds, text = timed(BODIES / "versus_perf_report.py")
    return seconds, json.loads(text.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=3)
    tries = parser.parse_args().tries
    by_perf_report()
    ours, theirs = zip(*((by_steadybench(), by_perf_report()) for _ in range(tries)), strict=True)
    print_table(
        ["steadybench, s", "perf_report, s", "ratio", "verdicts (processes)"],
        [
            [f"{own:.1f}", f"{peer:.1f}", f"{own / peer:.2f}", ", ".join(verdicts)]
            for (own, _, verdicts), (peer, _) in zip(ours, theirs, strict=True)
        ],
    )
    lines = []
    for label in theirs[0][1]:
        own, peer = (statistics.median(one[1][label] for one in side) for side in (ours, theirs))
        lines.append([label, f"{own:.2f}", f"{peer:.2f}", f"{own / peer - 1:+.1%}"])
    print_table(["", "steadybench, us", "do_bench, us", "off"], lines)


if __name__ == "__main__":
    main()
