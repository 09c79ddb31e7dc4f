"""Both errors of `ab` on a project's own suite, beside those of its harness in the same time.

python benchmarks/existing_suites.py PROJECT --pytest PATH [--python VENV] [--filter REGEX]
python benchmarks/existing_suites.py PROJECT --asv PATH [--python VENV]
python benchmarks/existing_suites.py PROJECT --program PATH --build COMMAND --compare-py FILE

PROJECT is a git repository with an uncommitted edit that slows some rows. It is only read. What the
edit does to each row is taken from a long plain run: the harness's own runs of each side in turn.
VENV needs the project's dependencies and its harness.
"""

import argparse
import json
import math
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from suite_peers import Asv, Flagged, GoogleBenchmark, Level, Pytest, run

from steadybench.model.units import conversion

SLOWED, LEVEL_TRIES = 0.04, 4
_WAYS = {"regressed": 1, "improved": -1}


def copy_of(project: Path, folder: Path, *, edited: bool, build: str | None) -> Path:
    run("git", "clone", project, folder, cwd=project)
    if edited:
        edit = subprocess.check_output(["git", "diff", "HEAD"], cwd=project)
        subprocess.run(["git", "apply"], input=edit, cwd=folder, check=True)
    if build:
        subprocess.run(build, shell=True, cwd=folder, check=True)
    return folder


def ours(tree: Path, given: argparse.Namespace, *flags: str) -> tuple[dict[str, dict], float]:
    """The rows of `ab` against the last commit, and its seconds."""
    if given.program:
        config = tree.with_suffix(".toml")
        config.write_text(
            f"[source.own]\ngit = {json.dumps(str(tree))}\n"
            f"build = [{json.dumps(['sh', '-c', given.build])}]\n"
            f'[[benchmark]]\nname = "suite"\ncwd = "{{own}}"\nformat = "google-benchmark"\n'
            f"command = {json.dumps([f'./{given.program}', '--benchmark_format=json'])}\n"
        )
        flags += "--config", str(config)
    else:
        flags += ("--pytest", given.pytest) if given.pytest else ("--asv", given.asv)
        flags += "--python", given.python
    flags += ("--filter", given.filter) if given.filter else ()
    command = [sys.executable, "-m", "steadybench", "ab", "--base-ref", "HEAD", "--no-save"]
    started = time.monotonic()
    done = subprocess.run([*command, "--format", "json", *flags], cwd=tree, capture_output=True)
    if not done.stdout:
        sys.exit(done.stderr.decode())
    rows = (row for row in json.loads(done.stdout)["rows"] if row["change"] is not None)
    return {row["label"]: row for row in rows}, time.monotonic() - started


def true_changes(runs: list[list[dict[str, Level]]]) -> dict[str, float]:
    """From the quicker half of each side's runs, since a disturbance only ever adds time."""

    def level(own: list[dict[str, Level]], label: str) -> float:
        return median(sorted(one[label].least for one in own)[: math.ceil(len(own) / 2)])

    base, new = runs
    return {label: level(new, label) / level(base, label) - 1 for label in base[0].keys() & new[0]}


def report(name: str, edit: dict[str, int], twin: dict[str, int], truth: dict[str, float]) -> None:
    slowed = [label for label, change in truth.items() if change >= SLOWED]
    found = sum(edit.get(label, 0) > 0 for label in slowed)
    wrong = sum(edit.get(label, 0) < 0 for label in slowed)
    alarms = sum(bool(twin.get(label)) for label in truth)
    print(
        f"{name}: found {found} of {len(slowed)} slowed rows, and called {wrong} faster; "
        f"{alarms} alarms in the twin's {len(truth)}"
    )


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("project", type=lambda text: Path(text).resolve())
    suite = parser.add_mutually_exclusive_group(required=True)
    for flag in ("--pytest", "--asv", "--program"):
        suite.add_argument(flag, metavar="PATH", help="from the project's root")
    parser.add_argument("--build", help="a shell command that builds --program")
    parser.add_argument("--compare-py", type=Path, default="/usr/share/benchmark/compare.py")
    parser.add_argument("--python", type=lambda text: f"{Path(text).absolute()}/bin/python")
    parser.add_argument("--filter")
    parser.add_argument("--plain-runs", type=int, default=20, help="of each side")
    parser.add_argument("--rows", action="store_true", help="print each row too")
    given = parser.parse_args()
    if bool(given.program) != bool(given.build):
        parser.error("--program and --build go together")
    given.python = given.python or sys.executable
    return given


def compare(given: argparse.Namespace, folder: Path) -> None:
    base, edited, twin = (
        copy_of(given.project, folder / name, edited=name == "edit", build=given.build)
        for name in ("base", "edit", "twin")
    )
    (twin / "harmless").write_text("so that it is checked out and built apart")
    for tree in (edited, twin) if given.build else ():
        ours(tree, given, "--max-pairs", "1")  # which builds its sides
    (rows, seconds), (same, twin_seconds) = ours(edited, given), ours(twin, given)
    if given.program:
        harness = GoogleBenchmark(given.program, given.compare_py, list(rows))
    else:
        kind = Pytest if given.pytest else Asv
        harness = kind(given.python, given.pytest or given.asv, list(rows))
    runs: list[list[dict[str, Level]]] = [[], []]
    for number in range(given.plain_runs):
        for side in (0, 1) if number % 2 else (1, 0):
            runs[side].append(harness.plain((base, edited)[side]))
    truth = {label: change for label, change in true_changes(runs).items() if label in rows}

    def flagged(own: dict[str, dict]) -> dict[str, int]:
        return {label: _WAYS.get(row["verdict"], 0) for label, row in own.items()}

    report("steadybench", flagged(rows), flagged(same), truth)
    for name, own, spent in ("edit", rows, seconds), ("twin", same, twin_seconds):
        open_rows = sum(row["verdict"] == "inconclusive" for row in own.values())
        print(f"  {name}: {open_rows} of {len(own)} inconclusive, {spent / len(own):.2f} s a row")
    cleared = sum(rows[k]["verdict"] == "unchanged" for k in truth if truth[k] >= SLOWED)
    apart = median(rows[label]["change"] - change for label, change in truth.items())
    print(f"  {cleared} slowed rows called unchanged; changes are {apart:+.1%} off the plain run's")
    for label in sorted(truth, key=truth.get) if given.rows else ():
        row = rows[label]
        print(f"  {truth[label]:+6.1%} {row['change']:+6.1%} {row['verdict']:12} {label}")
    report_levels(given, twin, base, harness)
    started = time.monotonic()
    theirs: list[Flagged] = [harness.compared(base, tree, seconds) for tree in (edited, twin)]
    spent = getattr(harness, "seconds", (time.monotonic() - started) / 2)
    for rule in theirs[0]:
        report(f"{rule}, {spent / len(rows):.2f} s a row", theirs[0][rule], theirs[1][rule], truth)


def report_levels(
    given: argparse.Namespace, twin: Path, base: Path, harness: Pytest | Asv | GoogleBenchmark
) -> None:
    """In turn with the harness, and by each row's lowest, since the host's speed drifts."""
    own: dict[str, float] = {}
    theirs: dict[str, float] = {}
    for _ in range(LEVEL_TRIES):
        for label, row in ours(twin, given, "--max-pairs", "1")[0].items():
            level = min(row["base"], row["new"]) * (conversion(row["unit"], "s") or math.nan)
            own[label] = min(own.get(label, math.inf), level)
        for label, level in (*harness.plain(base).items(), *harness.plain(base).items()):
            theirs[label] = min(theirs.get(label, math.inf), level.median)
    by_label = {label: own[label] / theirs[label] - 1 for label in own.keys() & theirs}
    for label, offset in by_label.items() if given.rows else ():
        if abs(offset) > 0.05:
            print(f"  level {offset:+6.1%} {1e6 * theirs[label]:10.2f} us {label}")
    offsets = list(by_label.values())
    near = sum(abs(offset) <= 0.05 for offset in offsets)
    print(
        f"  levels are {median(offsets):+.1%} off the harness's ({min(offsets):+.1%} to "
        f"{max(offsets):+.1%}); {near} of {len(offsets)} are within 5%"
    )


def main() -> None:
    given = arguments()
    with TemporaryDirectory() as folder:
        compare(given, Path(folder))


if __name__ == "__main__":
    main()
