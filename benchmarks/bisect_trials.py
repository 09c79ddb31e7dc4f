"""How often `bisect` names the right commit, beside `git bisect run` with a plain rule.

    python benchmarks/bisect_trials.py [--tries 20] [--reading serve|regex|wall]

Each try has a new repository of 64 commits and an empty cache. The slow commit and two that do not
build are drawn at random; those two are never the slow one or its parent, since then no tool could
name one commit. Run it on a machine that has other work: that is the point.
"""

import argparse
import json
import os
import random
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


class Try(NamedTuple):
    blamed: str | None
    builds: int


def with_steadybench(repository: Repository, cache: Path) -> Try:
    ends = repository.commits[0], repository.commits[-1]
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
    return Try(json.loads(done.stdout)["culprit"], len(logs))


def with_git_bisect(repository: Repository, cache: Path) -> Try:
    def call(*command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=repository.path, capture_output=True, text=True)

    def level(commit: str) -> float | None:
        tried.append(commit)
        call("git", "checkout", "--quiet", commit).check_returncode()
        if call(*BUILD).returncode:
            return None
        times = (float(call("./bench", "--once").stdout.split()[1]) for _ in range(LAUNCHES))
        return statistics.median(times)

    tried: list[str] = []
    good, bad = repository.commits[0], repository.commits[-1]
    limit = level(good) * (1 + SLOWDOWN / 2)
    if level(bad) <= limit:
        return Try(None, len(tried))
    said = call("git", "bisect", "start", bad, good)
    while "is the first bad commit" not in said.stdout:
        if said.returncode:
            return Try(None, len(tried))
        value = level(call("git", "rev-parse", "HEAD").stdout.strip())
        said = call(
            "git", "bisect", "skip" if value is None else "bad" if value > limit else "good"
        )
    return Try(call("git", "rev-parse", "refs/bisect/bad").stdout.strip(), len(tried))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tries", type=int, default=20, help="with the slowdown, and without")
    parser.add_argument("--reading", choices=READING, default="serve")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    tools = {"steadybench bisect": with_steadybench, "git bisect": with_git_bisect}
    scores = {(tool, slowdown): [] for tool in tools for slowdown in (SLOWDOWN, 0.0)}
    chance, started, loads = random.Random(arguments.seed), time.monotonic(), []
    for number in range(1, arguments.tries + 1):
        for slowdown in (SLOWDOWN, 0.0):
            culprit = chance.randrange(1, COMMITS)
            others = [n for n in range(1, COMMITS - 1) if n not in (culprit - 1, culprit)]
            shape = {"culprit": culprit, "broken": chance.sample(others, 2), "commits": COMMITS}
            with tempfile.TemporaryDirectory() as folder:
                made = generate(Path(folder), slowdown=slowdown, reading=arguments.reading, **shape)
                for tool, search in tools.items():
                    found = search(made, Path(folder, "cache"))
                    mark = "none" if found.blamed is None else "wrong"
                    mark = "right" if found.blamed == made.culprit else mark
                    scores[tool, slowdown].append((mark, found.builds))
                    print(number, f"{slowdown:.0%}", tool, mark, found.builds, file=sys.stderr)
            loads.append(os.getloadavg()[0])
    print(
        f"{arguments.reading}: {os.cpu_count()} CPUs at a median load of "
        f"{statistics.median(loads):.1f}, {time.monotonic() - started:.0f} s\n\n"
        "| Tool | Slowdown | Right | Wrong commit | No answer | Builds (median, most) |\n"
        "|---|--:|--:|--:|--:|--:|"
    )
    for (tool, slowdown), tries in scores.items():
        marks, builds = zip(*tries, strict=True)
        counts = " | ".join(str(marks.count(mark)) for mark in ("right", "wrong", "none"))
        print(
            f"| {tool} | {slowdown:.0%} | {counts} | {statistics.median(builds):g}, {max(builds)} |"
        )


if __name__ == "__main__":
    main()
