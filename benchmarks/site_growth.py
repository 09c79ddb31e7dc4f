"""Time and memory of `dashboard` on a long history: a whole build, and after one more run.

    python benchmarks/site_growth.py [--runs 700 7000] [--tries N] [--history PATH]

Exits 1 if a target is missed, or if the site that grew run by run differs from one built with no
cache. That last check is made at the first size only, since it takes a second whole build.
"""

import argparse
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import histories
import psutil
from costs import STEADYBENCH, Cost, all_within, cost_of, median
from msgspec import structs

from steadybench.dashboard.site import FOLDER, INDEX
from steadybench.model.run import Run
from steadybench.store.nightly import nightly_names

MOST_SECONDS, MOST_MEBIBYTES, MOST_BYTES = 3, 500, 250_000
FIRST_SCREEN = "app.css", "app.js", "overview.js"  # a browser test shows that it loads no other


class Figures(NamedTuple):
    whole: Cost
    grown: Cost
    first_screen: int


@contextmanager
def watching_memory() -> Iterator[list[float]]:
    """MiB of all child processes together, twice a second. Pages that they share count once."""
    totals, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.5):
            with suppress(psutil.Error):
                children = psutil.Process().children(recursive=True)
                totals.append(sum(child.memory_full_info().pss for child in children) / 2**20)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield totals
    finally:
        done.set()
        watcher.join()


def build(folder: Path, site: str = "site") -> Cost:
    with watching_memory() as totals:
        cost = cost_of([*STEADYBENCH, "dashboard", "--output-dir", site], folder)
    return cost._replace(mebibytes=max(cost.mebibytes, *totals))


def figures_at(runs: Sequence[Run], count: int, tries: int, folder: Path) -> Figures:
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    store = histories.write(histories.lengthened(runs, count), folder / ".steadybench")
    longest = max(nightly_names(store), key=lambda name: len(store.entries(name)))

    def after_one_more_run() -> Cost:
        last = store.find(longest)
        store.save(structs.replace(last, id="", date=last.date + timedelta(days=1)))
        return build(folder)

    whole, grown = build(folder), median([after_one_more_run() for _ in range(tries)])
    files = [INDEX, *(f"{FOLDER}/{name}" for name in FIRST_SCREEN)]
    return Figures(whole, grown, sum((folder / "site" / name).stat().st_size for name in files))


def files_that_differ_without_the_cache(folder: Path) -> int:
    shutil.rmtree(folder / "cache")
    build(folder, "fresh")
    grown, fresh = (
        {(path.name, hash(path.read_bytes())) for path in (folder / site).rglob("*.*")}
        for site in ("site", "fresh")
    )
    return len({name for name, _ in grown ^ fresh})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, nargs=2, default=[700, 7000])
    parser.add_argument("--tries", type=int, default=5)
    parser.add_argument("--history", type=Path, default=histories.REAL_HISTORY)
    arguments = parser.parse_args()
    runs, found, targets = histories.real_runs(arguments.history), [], []
    print("| Runs | `dashboard` | s | CPU s | MiB |\n|--:|---|--:|--:|--:|")
    for count in arguments.runs:
        with tempfile.TemporaryDirectory() as folder:
            found.append(figures := figures_at(runs, count, arguments.tries, Path(folder)))
            if not targets:
                differing = files_that_differ_without_the_cache(Path(folder))
                targets.append(("Files that differ without the cache", differing, 0))
        costs = {"a whole build": figures.whole, "after one more run": figures.grown}
        for when, (seconds, cpu, memory) in costs.items():
            print(f"| {count} | {when} | {seconds:.2f} | {cpu:.2f} | {memory:.0f} |", flush=True)
    (small, large), (few, many) = found, arguments.runs
    targets += [
        ("Seconds after one more run", large.grown.seconds, MOST_SECONDS),
        ("Growth of a whole build's time", large.whole.seconds / small.whole.seconds, many / few),
        ("MiB", max(large.whole.mebibytes, large.grown.mebibytes), MOST_MEBIBYTES),
        ("Bytes of the first screen", large.first_screen, MOST_BYTES),
    ]
    return int(not all_within(targets))


if __name__ == "__main__":
    sys.exit(main())
