"""From a results folder to the static site."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from steadybench.dashboard.data import Contents
from steadybench.dashboard.roles import pairings, tracked_names
from steadybench.dashboard.runs import Judged
from steadybench.dashboard.site import DATA_FILE, FOLDER, INDEX, SIGNATURE, site_files
from steadybench.model.benchmark import Info
from steadybench.model.comparison import DEFAULT_THRESHOLD, Comparison
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.model.result import Key
from steadybench.model.run import Run
from steadybench.model.text import counted, printable
from steadybench.store.entries import Entry
from steadybench.store.files import write_replacing
from steadybench.store.folder import UPSTREAM, Store
from steadybench.store.profiles import stored_profiles
from steadybench.tasks.compare import compare_stored, joined


def build_site(
    store: Store, output_dir: Path, progress: Progress, *, threshold: float = DEFAULT_THRESHOLD
) -> Path:
    """Write the site and return its index. Other files in `output_dir` are left as they are."""
    index, folder = output_dir / INDEX, output_dir / FOLDER
    if index.exists() and SIGNATURE not in index.read_bytes():
        raise InputError(
            f"{index} was not written by steadybench; move it away or choose another folder"
        )
    with _without_collection():
        contents = _contents(_ReadOnce(store.root, progress), threshold)
        folder.mkdir(parents=True, exist_ok=True)
        stale = {path for path in folder.iterdir() if DATA_FILE.fullmatch(path.name)}
        for name, content in site_files(contents):
            path = output_dir / name
            stale.discard(path)
            if path == index:  # a half-written one would not be known as ours
                write_replacing(path, content)
            else:
                path.write_bytes(content)
    for path in stale:
        path.unlink()
    progress.say(f"the dashboard shows {counted(len(contents.runs), 'run')}")
    return index


class _ReadOnce(Store):
    """Keeps what it reads, as the baselines of many runs overlap, and what it warns of."""

    def __init__(self, root: Path, progress: Progress) -> None:
        super().__init__(root, self._note)
        self.warnings: list[str] = []
        self._progress = progress
        self._entries: dict[str, list[Entry]] = {}
        self._runs: dict[Path, list[Run]] = {}

    def entries(self, name: str) -> list[Entry]:
        if name not in self._entries:
            self._entries[name] = super().entries(name)
        return self._entries[name]

    def each(self, name: str, entries: Iterable[Entry]) -> Iterator[Run]:
        for entry in entries:
            if entry.path not in self._runs:
                self._runs[entry.path] = list(super().each(name, [entry]))
            yield from self._runs[entry.path]

    def _note(self, warning: str) -> None:
        self._progress.warn(warning)
        # The site may be public, and where its builder keeps files is nobody's business.
        self.warnings.append(printable(warning.replace(f" {self.root}/", " ")))


def _contents(store: _ReadOnce, threshold: float) -> Contents:
    histories = {name: runs for name in store.names() if (runs := store.runs(name))}
    comparisons, profiles = store.comparisons(), stored_profiles(store)
    if not (histories or comparisons or profiles):
        raise InputError(f"{store.root} holds no runs to show; --results-dir names another folder")
    tracked = tracked_names(histories)
    judged = {
        (run.name, run.id): Judged(_against(store, run, baselines, threshold), guessed)
        for run, baselines, guessed in pairings(histories, tracked)
    }
    return Contents(
        runs=[run for runs in histories.values() for run in runs],
        tracked=tracked,
        judged=judged,
        comparisons=comparisons,
        profiles=profiles,
        acceptances=store.acceptances(),
        descriptions=_descriptions(store),
        threshold=threshold,
        warnings=store.warnings,
    )


def _descriptions(store: Store) -> dict[Key, Info]:
    """Our results describe themselves. Upstream's have no tags, groups or notes."""
    if not (store.root / UPSTREAM).is_dir():
        return {}
    from steadybench.suites.upstream import descriptions

    return descriptions()


def _against(store: Store, run: Run, baselines: Iterable[str], threshold: float) -> Comparison:
    each = [compare_stored(store, name, run, threshold=threshold) for name in baselines]
    return joined(run, each, threshold)


@contextmanager
def _without_collection() -> Iterator[None]:
    """A history is millions of objects without a cycle, which the collector would walk in vain."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
