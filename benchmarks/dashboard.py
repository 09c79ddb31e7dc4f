"""The dashboard's build beside `asv publish` on the same history, and at ten times its size.

    python -m venv /tmp/asv && /tmp/asv/bin/pip install asv==0.6.6
    python benchmarks/dashboard.py --asv /tmp/asv/bin/asv

It exits with 1 if a target is missed. Sizes are bytes as served, without compression.
"""

import argparse
import functools
import shutil
import sys
import tempfile
import threading
from collections.abc import Sequence
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import histories
from asv_project import write_asv_project
from costs import STEADYBENCH, Cost, all_within, cost_of, median
from playwright.sync_api import sync_playwright

SHARE_OF_ASV, FIRST_SCREEN, LARGE_FIRST_SCREEN = 0.25, 500_000, 1_000_000
FACTOR = 10
QUIET_BROWSER = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def afresh(command: Sequence[str | Path], output: Path, cwd: Path | None = None) -> Cost:
    shutil.rmtree(output, ignore_errors=True)
    return cost_of(command, cwd)


def build(results: Path, site: Path) -> Cost:
    return afresh([*STEADYBENCH, "dashboard", "--results-dir", results, "--output-dir", site], site)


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
            "asv publish": lambda: afresh(publish, scratch / "asv/html", scratch / "asv"),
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
    return 0 if all_within(targets) else 1


if __name__ == "__main__":
    sys.exit(main())
