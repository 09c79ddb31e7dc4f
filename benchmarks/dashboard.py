"""The dashboard's build beside `asv publish` on the same history, and at ten times its size.

    python -m venv /tmp/asv && /tmp/asv/bin/pip install asv==0.6.6
    python benchmarks/dashboard.py --asv /tmp/asv/bin/asv

It exits with 1 if a target is missed. Sizes are bytes as served, without compression.
"""

import argparse
import functools
import json
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import histories
from playwright.sync_api import sync_playwright

from steadybench.model.run import Run

SHARE_OF_ASV, FIRST_SCREEN, LARGE_FIRST_SCREEN = 0.25, 500_000, 1_000_000
FACTOR = 10
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float


def cost_of(command: Sequence[str | Path], output: Path, cwd: Path | None = None) -> Cost:
    shutil.rmtree(output, ignore_errors=True)
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def build(results: Path, site: Path) -> Cost:
    command = ["dashboard", "--results-dir", results, "--output-dir", site]
    return cost_of([sys.executable, "-m", "steadybench", *command], site)


def write_asv_project(runs: Sequence[Run], folder: Path) -> None:
    """asv keeps one result per commit, so each run gets a commit. Its name is a parameter."""

    def save(path: str, document: object) -> None:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(json.dumps(document))

    results = {result.key: result for run in runs for result in run.results}
    names = {
        key: re.sub(r"\W", "_", f"b{n} {key[1]}", flags=re.ASCII) for n, key in enumerate(results)
    }
    described = {
        name: {"name": name, "params": [], "param_names": [], "type": "track", "version": "1"}
        | {"unit": results[key].unit}
        for key, name in names.items()
    }
    save("asv.conf.json", {"version": 1, "project": "history", "repo": ".", "branches": ["main"]})
    save("results/benchmarks.json", described | {"version": 2})
    for run, commit in zip(runs, _commits(runs, folder), strict=True):
        save(f"results/{run.machine}/machine.json", {"machine": run.machine, "version": 1})
        document = {
            "version": 2,
            "commit_hash": commit,
            "env_name": run.name,
            "date": round(run.date.timestamp() * 1000),
            "params": {"machine": run.machine, "run": run.name},
            "python": "3",
            "requirements": {},
            "env_vars": {},
            "durations": {},
            "result_columns": ["result", "params", "version"],
            "results": {names[r.key]: [[r.value], [], "1"] for r in run.results},
        }
        save(f"results/{run.machine}/{commit[:8]}-{run.name}.json", document)


def _commits(runs: Sequence[Run], folder: Path) -> list[str]:
    git = functools.partial(subprocess.check_output, cwd=folder, text=True)
    stream = "".join(
        f"commit refs/heads/main\ncommitter run <> {run.date.timestamp():.0f} +0000\ndata 0\n\n"
        for run in runs
    )
    git(["git", "init", "--quiet", "--initial-branch=main"])
    git(["git", "fast-import", "--quiet"], input=stream)
    return git(["git", "rev-list", "--reverse", "main"]).split()


def first_screen_bytes(site: Path) -> int:
    """All that Chromium asks a server for until the overview is drawn and the network is idle."""
    served = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments: object) -> None:
            served.append(Path(self.translate_path(self.path)).stat().st_size)

    handler = functools.partial(Handler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as driver:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET_BROWSER
        )
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/index.html", wait_until="networkidle")
        page.locator(".event").first.wait_for()
        browser.close()
        server.shutdown()
    return sum(served)


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--asv", type=Path, required=True, help="the asv program")
    parser.add_argument("--history", type=Path, default=histories.REAL_HISTORY)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        real = histories.unpacked(arguments.history, scratch / "real")
        runs = histories.real_runs(real)
        write_asv_project(runs, scratch / "asv")
        # Growth is measured between two folders of one format.
        for name, factor in ("once", 1), ("large", FACTOR):
            histories.write(histories.lengthened(runs, factor * len(runs)), scratch / name)
        publish = [arguments.asv.absolute(), "publish", "--no-pull"]
        jobs = {
            "asv publish": lambda: cost_of(publish, scratch / "asv/html", scratch / "asv"),
            "dashboard": lambda: build(real, scratch / "site"),
            "dashboard, own format": lambda: build(scratch / "once", scratch / "once-site"),
            f"dashboard, {FACTOR} times": lambda: build(scratch / "large", scratch / "large-site"),
        }
        rounds = [[job() for job in jobs.values()] for _ in range(arguments.repeats)]
        costs = [median(each) for each in zip(*rounds, strict=True)]
        small, large = (first_screen_bytes(scratch / site) for site in ("site", "large-site"))

    print(f"{len(runs)} runs; medians of {arguments.repeats}")
    for name, cost in zip(jobs, costs, strict=True):
        print(f"{name:24}{cost.seconds:7.2f} s{cost.cpu_seconds:7.2f} s of CPU")
    asv, ours, once, tenfold = (cost.seconds for cost in costs)
    targets = [
        ("share of asv's time", round(ours / asv, 3), SHARE_OF_ASV),
        (f"time at {FACTOR} times the runs", round(tenfold / once, 1), FACTOR),
        ("first screen, bytes", small, FIRST_SCREEN),
        (f"the same at {FACTOR} times", large, LARGE_FIRST_SCREEN),
    ]
    for name, figure, most in targets:
        print(f"{name:28}{figure:>9} (at most {most}){'' if figure <= most else '  MISSED'}")
    return int(any(figure > most for _, figure, most in targets))


if __name__ == "__main__":
    sys.exit(main())
