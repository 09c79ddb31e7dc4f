"""A first build of the dashboard: beside an earlier commit, and with ten times the benchmarks.

    python benchmarks/site_build.py [--baseline COMMIT_OR_PATH] [--tries N] [--history PATH]

Both read the same result files of Intel's, each with its own code, and with no cache and no site.
They take turns. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import histories
from costs import all_within

CHECKOUT = Path(__file__).resolve().parents[1]
BASELINE = "4908ad8"  # it judged only the last run of each name
TIMES_THE_BASELINE, FACTOR, LONGEST_SILENCE = 1.5, 10, 5


class Build(NamedTuple):
    seconds: float
    cpu_seconds: float  # with its children's
    silence: float  # the most seconds without a line on standard error, which is a pipe


def checkout_of(baseline: str, scratch: Path) -> Path:
    if not (folder := Path(baseline)).is_dir():
        (folder := scratch / "baseline").mkdir()
        archive = scratch / "baseline.tar"
        if subprocess.run(["git", "-C", CHECKOUT, "archive", "-o", archive, baseline]).returncode:
            sys.exit(f"{baseline} is neither a folder nor a commit")
        shutil.unpack_archive(archive, folder)
    if not (folder / "src/steadybench").is_dir():  # or the installed one would stand in for it
        sys.exit(f"{baseline} has no src/steadybench")
    return folder.resolve()


def widen(history: Path, wider: Path) -> Path:
    """The same files, with each result `FACTOR` times under labels of its own."""
    (wider / "results").mkdir(parents=True)
    for file in (history / "results").glob("*.json"):
        document = json.loads(json.loads(file.read_bytes()))
        document["results"] += [
            result | {"label": f"{result['label']} copy {copy}"}
            for copy in range(1, FACTOR)
            for result in document["results"]
        ]
        (wider / "results" / file.name).write_text(json.dumps(json.dumps(document)))
    return wider


def first_build(checkout: Path, history: Path, scratch: Path) -> Build:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        command = [sys.executable, "-m", "steadybench", "dashboard", "--results-dir", history]
        env = {"PYTHONPATH": f"{checkout}/src", "XDG_CACHE_HOME": f"{folder}/cache"}
        before, times, lines = os.times(), [time.perf_counter()], []
        with subprocess.Popen(
            [*command, "--output-dir", "site"],
            cwd=folder,
            env=os.environ | env | {"PYTHONDONTWRITEBYTECODE": ""},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as build:
            for line in build.stderr or ():
                times.append(time.perf_counter())
                lines.append(line)
        times.append(time.perf_counter())
        after = os.times()
    if build.returncode:
        sys.exit(f"the build with {checkout} failed:\n{''.join(lines[-20:])}")
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    return Build(times[-1] - times[0], cpu, max(b - a for a, b in pairwise(times)))


def summary(what: str, builds: list[Build]) -> Build:
    """Prints a line of the table, and gives the median times with the longest silence."""
    seconds, cpu_seconds, silences = zip(*builds, strict=True)
    found = Build(statistics.median(seconds), statistics.median(cpu_seconds), max(silences))
    spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
    print(f"| {what} | {found.seconds:.2f} | {spread} | {found.cpu_seconds:.2f} |", flush=True)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--baseline", default=BASELINE, help="a commit, or a checkout's path")
    parser.add_argument("--tries", type=int, default=7)
    parser.add_argument("--wide-tries", type=int, default=2, help="with ten times the benchmarks")
    parser.add_argument("--history", type=Path, default=histories.REAL_HISTORY)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        checkouts = checkout_of(arguments.baseline, scratch), CHECKOUT
        real = histories.unpacked(arguments.history, scratch / "real").resolve()
        # The first round only writes bytecode and brings the files into memory.
        _, *rounds = (
            [first_build(checkout, real, scratch) for checkout in checkouts]
            for _ in range(1 + arguments.tries)
        )
        print("| First build | Median s | Range | CPU s |\n|---|--:|--:|--:|")
        old = summary(arguments.baseline, [builds[0] for builds in rounds])
        new = summary("This checkout", [builds[1] for builds in rounds])
        wider = widen(real, scratch / "wider")
        builds = [first_build(CHECKOUT, wider, scratch) for _ in range(arguments.wide_tries)]
        wide = summary(f"With {FACTOR} times the benchmarks", builds)
    targets = [
        ("Time over the baseline's", new.seconds / old.seconds, TIMES_THE_BASELINE),
        (f"Growth with {FACTOR} times the benchmarks", wide.seconds / new.seconds, FACTOR),
        ("Seconds without a word of progress", max(new.silence, wide.silence), LONGEST_SILENCE),
    ]
    return int(not all_within(targets))


if __name__ == "__main__":
    sys.exit(main())
