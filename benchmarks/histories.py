"""Large histories made from the real one, for measuring how commands scale.

    python benchmarks/histories.py OUTPUT [--runs N] [--benchmarks N] [--history PATH]

They keep the real history's noise, steps, gaps and commands, but they are not measurements.
"""

import argparse
import itertools
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path

from msgspec import structs

from steadybench.model.run import Run
from steadybench.store import files
from steadybench.store.folder import Store

REAL_HISTORY = Path(__file__).parents[2] / "shared" / "history" / "upstream-results.tar.xz"
_RUNS_OF_A_NIGHTLY = 30


def unpacked(history: Path, scratch: Path) -> Path:
    """A results folder: `history` itself, or the archive `history` unpacked into `scratch`."""
    if history.is_dir():
        return history
    if not history.is_file():
        raise SystemExit(f"{history} does not exist; name a results folder with --history")
    with tarfile.open(history) as archive:
        archive.extractall(scratch, filter="data")
    return scratch


def real_runs(history: Path = REAL_HISTORY) -> list[Run]:
    """Every run of a results folder or an archive of one, oldest first."""
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(unpacked(history, Path(scratch)))
        runs = [run for name in store.names() for run in store.runs(name)]
    if not runs:
        raise SystemExit(f"{history} holds no runs; name a results folder with --history")
    return sorted(runs, key=lambda run: run.date)


def lengthened(runs: Sequence[Run], count: int) -> Iterator[Run]:
    """`count` runs, newest first: `runs`, and before them as many repeats as it takes.

    Nightly names grow longer, and each repeat of another name is a new name, as PRs are.
    """
    period = runs[-1].date - runs[0].date + timedelta(days=1)
    names = [run.name for run in runs]
    nightly = {name for name in names if names.count(name) >= _RUNS_OF_A_NIGHTLY}

    def repeated(run: Run, repeat: int) -> Run:
        name = run.name if run.name in nightly or not repeat else f"r{repeat}_{run.name}"
        return structs.replace(run, name=name, date=run.date - repeat * period)

    endless = (repeated(run, repeat) for repeat in itertools.count() for run in reversed(runs))
    return itertools.islice(endless, count)


def widened(runs: Iterable[Run], benchmarks: int) -> Iterator[Run]:
    """Each run with its results repeated under new labels until there are `benchmarks`."""
    for run in runs:
        copies = (
            structs.replace(result, label=f"{result.label} copy {copy}", former_labels=())
            if copy
            else result
            for copy in range(benchmarks)
            for result in run.results
        )
        yield structs.replace(run, results=tuple(itertools.islice(copies, benchmarks)))


def write(runs: Iterable[Run], folder: Path) -> Store:
    """Store the runs as `run` would, but without waiting for the disk after each."""
    store = Store(folder)
    for number, run in enumerate(runs):
        run = structs.replace(run, id=f"{number:08x}")
        path = store.path_of(run)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files.encode(run))
    return store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("output", type=Path, help="the results folder to make")
    parser.add_argument("--runs", type=int, help="default: as many as the real history has")
    parser.add_argument("--benchmarks", type=int, help="in each run; default: as they are")
    parser.add_argument("--history", type=Path, default=REAL_HISTORY)
    arguments = parser.parse_args()
    real = real_runs(arguments.history)
    runs = lengthened(real, arguments.runs or len(real))
    write(widened(runs, arguments.benchmarks) if arguments.benchmarks else runs, arguments.output)


if __name__ == "__main__":
    main()
