"""Stored runs in upstream's formats, for its scripts and its dashboard."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from steadybench.formats.upstream_export import dashboard_data, result_file
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.model.run import Run
from steadybench.model.text import counted
from steadybench.store.files import write_replacing
from steadybench.store.folder import UPSTREAM, Store
from steadybench.suites.upstream import descriptions

ARCHIVE_BASELINE_AFTER, ARCHIVE_PR_AFTER = 30, 7  # days
_BASELINE = "Baseline_"
_LIFETIMES_IN_ARCHIVE = 3
_DAY = timedelta(days=1)


def write_result_files(
    store: Store, names: Sequence[str], output_dir: Path, progress: Progress
) -> list[Path]:
    """A file in `output_dir/results` for each run. Exporting again gives the same files."""
    folder = output_dir / UPSTREAM
    if folder.resolve() == (store.root / UPSTREAM).resolve():
        raise InputError(
            f"{folder} is read as history, so each run would count twice; give another --output-dir"
        )
    written: dict[Path, None] = {}
    lost = 0
    for name in names:
        for run in store.each(name, store.entries(name)):
            date = run.date.astimezone(UTC)
            while (path := folder / f"{name}_{date:%Y%m%d_%H%M%S}.json") in written:
                date += timedelta(seconds=1)
            write_replacing(path, result_file(run))
            written[path] = None
            lost += sum(result.status != "ok" for result in run.results)
    if lost:
        left_out = counted(lost, "failed or skipped result")
        progress.warn(f"left out {left_out}, for which Intel's format has no place")
    return list(written)


def write_dashboard_data(
    store: Store,
    output_dir: Path,
    *,
    remote: bool,
    archive_baseline_after: int = ARCHIVE_BASELINE_AFTER,
    archive_pr_after: int = ARCHIVE_PR_AFTER,
    names: Sequence[str] | None = None,
    selected: Sequence[str] = (),
    progress: Progress | None = None,
) -> list[Path]:
    """`data.js` (`remote`: `data.json`), and `data_archive` for older runs.

    `selected` are the names that the page shows first.
    """
    now = datetime.now(UTC)
    stored = 0
    current: list[Run] = []
    archived: list[Run] = []
    for name in store.names() if names is None else names:
        days = archive_baseline_after if name.startswith(_BASELINE) else archive_pr_after
        stored += len(store.entries(name))
        for run in _younger_than(store, name, now, days * _LIFETIMES_IN_ARCHIVE):
            (current if (now - run.date) / _DAY <= days else archived).append(run)
    if progress and (old := stored - len(current) - len(archived)):
        progress.say(
            f"the dashboard's data leaves out {counted(old, 'older run')}; "
            "--archive-baseline-after and --archive-pr-after say how old"
        )
    suffix = "json" if remote else "js"
    files = {output_dir / f"data.{suffix}": current}
    # An earlier archive is emptied, or it would go on showing runs that have expired.
    if (archive := output_dir / f"data_archive.{suffix}").exists() or archived:
        files[archive] = archived
    described = descriptions()
    for path, runs in files.items():
        runs.sort(key=lambda run: run.date, reverse=True)
        write_replacing(path, dashboard_data(runs, described, selected, as_script=not remote))
    return list(files)


def _younger_than(store: Store, name: str, now: datetime, days: int) -> Iterator[Run]:
    # The time in an upstream file's name may be hours from the run's own.
    entries = (e for e in store.entries(name) if not e.date or (now - e.date) / _DAY <= days + 1)
    return (run for run in store.each(name, entries) if (now - run.date) / _DAY <= days)
