"""Triton against PyTorch over five sizes: `steadybench run` beside triton.testing.perf_report.

    python benchmarks/versus.py --tries 3    # needs a GPU, PyTorch and Triton
    python benchmarks/versus.py --python     # both errors of `run` on Python functions

Both are whole commands, taken in turn, after one has filled Triton's cache. The targets: at most
1.5 times the peer's time, and levels within 5% or 1.5 us of its own.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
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


def both_errors(tries):
    counts, command = Counter(), ("-m", "steadybench", "run", BODIES / "versus_twins.py")
    seconds, texts = zip(*(timed(*command, "--format=json") for _ in range(tries)), strict=True)
    for text in texts:
        counts.update((row["variant"], row["verdict"]) for row in json.loads(text)["rows"])
    verdicts, names = (
        ("regressed", "improved", "unchanged", "inconclusive"),
        sorted(dict(counts.keys())),
    )
    lines = [[name, *(str(counts[name, word]) for word in verdicts)] for name in names]
    print_table([f"{statistics.median(seconds):.1f} s a run", *verdicts], lines)
    alarms = counts["two copies", "regressed"] + counts["two copies", "improved"]
    return 20 * alarms <= counts.total() / 2


def beside_perf_report(tries):
    by_perf_report()
    ours, theirs = zip(*((by_steadybench(), by_perf_report()) for _ in range(tries)), strict=True)
    print_table(
        ["steadybench, s", "perf_report, s", "ratio", "verdicts (processes)"],
        [
            [f"{own:.1f}", f"{peer:.1f}", f"{own / peer:.2f}", ", ".join(verdicts)]
            for (own, _, verdicts), (peer, _) in zip(ours, theirs, strict=True)
        ],
    )
    lines, is_met = [], all(a[0] <= 1.5 * b[0] for a, b in zip(ours, theirs, strict=True))
    for label in theirs[0][1]:
        own, peer = (statistics.median(one[1][label] for one in side) for side in (ours, theirs))
        is_met &= abs(own - peer) <= max(0.05 * peer, 1.5)
        lines.append([label, f"{own:.2f}", f"{peer:.2f}", f"{own / peer - 1:+.1%}"])
    print_table(["", "steadybench, us", "do_bench, us", "off"], lines)
    return is_met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--python", action="store_true")
    options = parser.parse_args()
    sys.exit(not (both_errors if options.python else beside_perf_report)(options.tries))


if __name__ == "__main__":
    main()
