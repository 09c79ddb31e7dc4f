"""From a results folder to the static site."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from steadybench.dashboard.data import Contents
from steadybench.dashboard.roles import Pairing, pairings, tracked_names
from steadybench.dashboard.runs import Judged
from steadybench.dashboard.site import DATA_FILE, FOLDER, INDEX, SIGNATURE, site_files
from steadybench.model.benchmark import Info
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.model.result import Key
from steadybench.model.run import Run
from steadybench.model.text import counted, printable
from steadybench.store.baseline import Baseline, baseline_for
from steadybench.store.entries import Entry
from steadybench.store.files import write_replacing
from steadybench.store.folder import UPSTREAM, Store
from steadybench.store.profiles import stored_profiles
from steadybench.tasks.collector import without_collection
from steadybench.tasks.compare import Rules, compare_with
from steadybench.tasks.meanwhile import meanwhile


def build_site(
    store: Store, output_dir: Path, progress: Progress, *, threshold: float = DEFAULT_THRESHOLD
) -> Path:
    """Write the site and return its index. Other files in `output_dir` are left as they are."""
    index = output_dir / INDEX
    if index.exists() and SIGNATURE not in index.read_bytes():
        raise InputError(
            f"{index} was not written by steadybench; move it away or choose another folder"
        )
    with without_collection():
        _build(store.root, output_dir, progress, threshold)
    return index


def _build(root: Path, output_dir: Path, progress: Progress, threshold: float) -> None:
    warnings = []

    def warn(warning: str) -> None:
        progress.warn(warning)
        # The site may be public, and where its builder keeps files is nobody's business.
        warnings.append(printable(warning.replace(f" {root}/", " ")))

    store = _ReadOnce(root, warn)
    histories = {name: runs for name in store.names() if (runs := store.runs(name))}
    comparisons, profiles = store.comparisons(), stored_profiles(store)
    if not (histories or comparisons or profiles):
        raise InputError(f"{root} holds no runs to show; --results-dir names another folder")
    tracked = tracked_names(histories)
    to_judge = {(p.run.name, p.run.id): p for p in pairings(histories, tracked)}
    with meanwhile(
        lambda: {key: _judged(store, pairing, threshold) for key, pairing in to_judge.items()}
    ) as verdicts:
        contents = Contents(
            runs=[run for runs in histories.values() for run in runs],
            tracked=tracked,
            judged=to_judge.keys(),
            verdicts=cache(verdicts),
            comparisons=comparisons,
            profiles=profiles,
            acceptances=store.acceptances(),
            descriptions=_descriptions(store),
            threshold=threshold,
            warnings=warnings,
        )
        _write(site_files(contents), output_dir)
    progress.say(f"the dashboard shows {counted(len(contents.runs), 'run')}")


def _write(files: Iterable[tuple[str, bytes]], output_dir: Path) -> None:
    folder = output_dir / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    stale = {path for path in folder.iterdir() if DATA_FILE.fullmatch(path.name)}
    for name, content in files:
        path = output_dir / name
        stale.discard(path)
        if name == INDEX:  # a half-written one would not be known as ours
            write_replacing(path, content)
        else:
            path.write_bytes(content)
    for path in stale:
        path.unlink()


class _ReadOnce(Store):
    """Keeps what it reads, as the baselines of many runs overlap."""

    def __init__(self, root: Path, warn: Callable[[str], None]) -> None:
        super().__init__(root, warn)
        self._entries: dict[str, list[Entry]] = {}
        self._runs: dict[Path, list[Run]] = {}

    def has(self, name: str) -> bool:
        return bool(self._entries.get(name)) or super().has(name)

    def entries(self, name: str) -> list[Entry]:
        if name not in self._entries:
            self._entries[name] = super().entries(name)
        return self._entries[name]

    def each(self, name: str, entries: Iterable[Entry]) -> Iterator[Run]:
        for entry in entries:
            if entry.path not in self._runs:
                self._runs[entry.path] = list(super().each(name, [entry]))
            yield from self._runs[entry.path]


def _descriptions(store: Store) -> dict[Key, Info]:
    """Our results describe themselves. Upstream's have no tags, groups or notes."""
    if not (store.root / UPSTREAM).is_dir():
        return {}
    from steadybench.suites.upstream import descriptions

    return descriptions()


def _judged(store: Store, pairing: Pairing, threshold: float) -> Judged:
    def baseline(name: str) -> Baseline:
        with suppress(InputError):  # NAME@COMMIT, whose run is gone
            if store.has(name.partition("@")[0]):  # and not a file where the run was measured
                return baseline_for(store, name, pairing.run)
        return Baseline([], notes=(f"its baseline {name} is not here",))

    whole = compare_with(list(map(baseline, pairing.baselines)), pairing.run, Rules(threshold))
    return Judged(whole.rows, whole.notes, pairing.guessed)
