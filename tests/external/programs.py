"""Runs the examples of other people's programs for real, through `run` and `ab`.

    python tests/external/programs.py catch2 clpeak criterion go nvbench [--keep DIR]

Each needs what its README names. `ab` must find a planted slowdown, and the program's other
layouts must give the labels that the example's does. `--keep` saves what the programs printed.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).absolute().parents[2] / "examples"


class Example(NamedTuple):
    slower: str | None  # a variable that makes it so
    layouts: str  # a shell command that writes files named layout.*


PROGRAMS = {
    "catch2": Example("ELEMENTS=32768", "./memory --benchmark-resamples 1000 > layout.txt"),
    "clpeak": Example(None, "clpeak -p 0 -d 0 --kernel-latency -f layout.xml --enable-xml-dump"),
    "criterion": Example(
        "BYTES=65536",
        "cargo bench -q -- --noplot --warm-up-time 1 --measurement-time 1 --verbose > layout.txt",
    ),
    "go": Example(
        "BYTES=32768",
        "for flag in -json -v -count=2; do "
        "go test -bench . -benchmem -benchtime 0.1s $flag > layout.$flag; done",
    ),
    "nvbench": Example(
        "PASSES=2",
        "python3 kernels.py --timeout 0.1 --md layout.md --csv layout.csv --json layout.json",
    ),
}


def steadybench(folder, *arguments):
    started = time.monotonic()
    command = [sys.executable, "-m", "steadybench", *arguments, "--format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    print(f"{' '.join(arguments)}: exit {done.returncode} in {time.monotonic() - started:.0f} s")
    if done.returncode > 1:
        sys.exit(done.stdout + done.stderr)
    return json.loads(done.stdout)


def measured(report):
    return {r["label"]: r for r in report["results"] if r["status"] == "ok"}


def check(name, folder):
    example, problems = PROGRAMS[name], []
    report = steadybench(folder, "run", "--iterations", "2")
    for result in report["results"]:
        print(" ", *(result[key] for key in ("label", "status", "value", "unit", "reason")))
    labels = sorted(measured(report))
    subprocess.run(example.layouts, shell=True, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    for file in sorted(folder.glob("layout.*")):
        other = measured(steadybench(folder, "import", file.name, "--from", name, "--save", "n"))
        if sorted(other) != labels:
            problems.append(f"{file.name} gives {sorted(other)}")
    change = ("--new-env", example.slower or "NOTHING=1")
    rows = steadybench(folder, "ab", *change, "--max-pairs", "6")["rows"]
    for row in rows:
        print(" ", *(row[key] for key in ("label", "verdict", "change", "interval", "pairs")))
    if any(row["verdict"] == "regressed" for row in rows) != bool(example.slower):
        problems.append("ab gave the wrong verdict")
    return [f"{name}: {problem}" for problem in problems]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=PROGRAMS)
    parser.add_argument("--keep", type=Path, metavar="DIR")
    arguments, problems = parser.parse_args(), []
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(shutil.copytree(EXAMPLES / name, Path(scratch, name)))
            try:
                problems += check(name, folder)
            finally:
                for file in folder.glob("layout.*") if arguments.keep else ():
                    shutil.copy(file, arguments.keep / f"{name}{file.suffix}")
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
