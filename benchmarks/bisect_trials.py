"""How often `bisect` names the right commit, beside `git bisect run` with two rules.

    python benchmarks/bisect_trials.py [--tries 20] [--reading serve|regex|wall]

Each try has a new repository of 64 commits and an empty cache. The slow commit and two that do not
build are drawn at random; those two are never the slow one or its parent, since then no tool could
name one commit. Run it on a machine that has other work: that is the point.

The target: right at least as often as the better baseline, and never more often wrong. The exit
code is 1 if it is missed.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from slow_repository import BUILD, READING, Repository, generate

COMMITS, SLOWDOWN = 64, 0.05
# The plain rule: a commit is bad if the median of this many launches is above the good end's by
# half the slowdown, which it is told. Like `bisect`, it first checks that the ends differ.
LAUNCHES = 5
# The careful rule keeps the good end's build, and launches it in turn with each commit's for as
# long as steadybench took for one of its measurements in the same repository.


class Try(NamedTuple):
    blamed: str | None
    builds: int
    seconds: float
    steps: int


def with_steadybench(repository: Repository, cache: Path) -> Try:
    ends = repository.commits[0], repository.commits[-1]
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", "steadybench", "bisect", *ends, "--format", "json"],
        cwd=repository.config.parent,
        env=os.environ | {"XDG_CACHE_HOME": str(cache)},
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    logs = list(cache.glob("steadybench/checkouts/*/*/build.log"))
    found = json.loads(done.stdout)
    return Try(found["culprit"], len(logs), time.monotonic() - started, len(found["steps"]))


def with_git_bisect(repository: Repository, step_seconds: float | None) -> Try:
    """With `step_seconds`, by the careful rule."""

    def call(*command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=repository.path, capture_output=True, text=True)

    def builds(commit: str) -> bool:
        tried.append(commit)
        call("git", "checkout", "--quiet", commit).check_returncode()
        return not call(*BUILD).returncode

    def launch(program: str) -> float:
        return float(call(program, "--once").stdout.split()[1])

    def level() -> float:
        return statistics.median(launch("./bench") for _ in range(LAUNCHES))

    def is_slow() -> bool:
        if step_seconds is None:
            return level() / good_level > 1 + SLOWDOWN / 2
        ratios, deadline = [], time.monotonic() + step_seconds
        while len(ratios) < LAUNCHES or time.monotonic() < deadline:
            order = [kept, "./bench"][:: -1 if len(ratios) % 2 else 1]
            times = {program: launch(program) for program in order}
            ratios.append(times["./bench"] / times[kept])
        return statistics.median(ratios) > 1 + SLOWDOWN / 2

    def search() -> str | None:
        if not (builds(bad) and is_slow()):
            return None
        said = call("git", "bisect", "start", bad, good)
        while "is the first bad commit" not in said.stdout:
            if said.returncode:
                return None
            built = builds(call("git", "rev-parse", "HEAD").stdout.strip())
            said = call("git", "bisect", ("bad" if is_slow() else "good") if built else "skip")
        return call("git", "rev-parse", "refs/bisect/bad").stdout.strip()

    tried: list[str] = []
    good, bad, started = repository.commits[0], repository.commits[-1], time.monotonic()
    builds(good)
    good_level, kept = level(), shutil.copy(repository.path / "bench", repository.path / "../good")
    blamed = search()
    call("git", "bisect", "reset")
    return Try(blamed, len(tried), time.monotonic() - started, len(tried))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tries", type=int, default=20, help="with the slowdown, and without")
    parser.add_argument("--reading", choices=READING, default="serve")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    tools = ("steadybench bisect", "git bisect, five launches", "git bisect, pairs, same time")
    scores = {(tool, slowdown): [] for tool in tools for slowdown in (SLOWDOWN, 0.0)}
    chance, started, loads = random.Random(arguments.seed), time.monotonic(), []
    for number in range(1, arguments.tries + 1):
        for slowdown in (SLOWDOWN, 0.0):
            culprit = chance.randrange(1, COMMITS)
            others = [n for n in range(1, COMMITS - 1) if n not in (culprit - 1, culprit)]
            shape = {"culprit": culprit, "broken": chance.sample(others, 2), "commits": COMMITS}
            with tempfile.TemporaryDirectory() as folder:
                made = generate(Path(folder), slowdown=slowdown, reading=arguments.reading, **shape)
                ours = with_steadybench(made, Path(folder, "cache"))
                theirs = (with_git_bisect(made, s) for s in (None, ours.seconds / ours.steps))
                for tool, found in zip(tools, (ours, *theirs), strict=True):
                    mark = "none" if found.blamed is None else "wrong"
                    mark = "right" if found.blamed == made.culprit else mark
                    scores[tool, slowdown].append((mark, found.builds, found.seconds))
                    print(number, f"{slowdown:.0%}", tool, mark, found.builds, file=sys.stderr)
            loads.append(os.getloadavg()[0])
    print(
        f"{arguments.reading}: {os.cpu_count()} CPUs at a median load of "
        f"{statistics.median(loads):.1f}, {time.monotonic() - started:.0f} s\n\n"
        "| Tool | Slowdown | Right | Wrong commit | No answer | Builds (median, most) | Seconds |\n"
        "|---|--:|--:|--:|--:|--:|--:|"
    )
    for (tool, slowdown), tries in scores.items():
        marks, builds, seconds = zip(*tries, strict=True)
        counts = " | ".join(str(marks.count(mark)) for mark in ("right", "wrong", "none"))
        print(
            f"| {tool} | {slowdown:.0%} | {counts} | {statistics.median(builds):g}, {max(builds)} |"
            f" {statistics.median(seconds):.0f} |"
        )

    def count(tool: str, wanted: str) -> int:
        return sum(mark == wanted for size in (SLOWDOWN, 0.0) for mark, *_ in scores[tool, size])

    best = max(tools[1:], key=lambda tool: count(tool, "right") - count(tool, "wrong"))
    lead = {mark: count(tools[0], mark) - count(best, mark) for mark in ("right", "wrong")}
    print(f"\nAgainst {best}: {lead['right']:+} right, {lead['wrong']:+} wrong")
    sys.exit(lead["right"] < 0 or lead["wrong"] > 0)


if __name__ == "__main__":
    main()
