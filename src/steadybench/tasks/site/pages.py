"""The pages of runs, comparisons and profiles. Only those that may have changed are made again."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import Struct

from steadybench.dashboard.files import File, digest
from steadybench.dashboard.pages import Listing, run_page
from steadybench.store.cache import Cache, mark_of
from steadybench.tasks.site.reading import ListedStore
from steadybench.tasks.site.verdicts import Matchup, Verdicts

# Runs that one process judges in a row. It first reads their baseline, so fewer would not pay.
_BATCH = 60
_MOST_PROCESSES = 4  # each takes about 100 MiB

T = TypeVar("T")


class SiteSettings(NamedTuple):
    root: Path  # of the store
    folder: Path  # of the site's data
    tracked: Sequence[str]
    threshold: float


class _KeptPage(Struct, frozen=True, array_like=True):
    listing: Listing
    size: int
    pairing: Matchup | None = None
    basis: str = ""


_Place = tuple[str, int]  # a name, and the number of one of its files


class Pages:
    def __init__(self, store: ListedStore, verdicts: Verdicts, settings: SiteSettings) -> None:
        self._store, self._verdicts, self._settings = store, verdicts, settings
        self._cache = Cache(store.root)
        self._key = f"{store.amendments.fingerprint} {settings.threshold}"
        self._sizes = {file.name: file.stat().st_size for file in os.scandir(settings.folder)}

    def of_runs(self) -> dict[str, list[Listing]]:
        """By name. A file that cannot be read has no page, and is tried again at each build."""
        names, verdicts = self._store.names(), self._verdicts
        known = {name: self._known(f"runs/{name}") for name in names}
        pages: dict[_Place, _KeptPage] = {}
        stale: list[_Place] = []
        for name in names:
            marks = verdicts.timeline(name).marks
            for at, mark in enumerate(marks):
                page, is_last = known[name].get(_short(mark)), at == len(marks) - 1
                if page and page.pairing and page.basis == verdicts.basis(page.pairing, is_last):
                    pages[name, at] = page
                else:
                    stale.append((name, at))
        pages |= self._judged(stale)
        listings = {}
        for name in names:
            numbered = enumerate(map(_short, verdicts.timeline(name).marks))
            own = {mark: pages[name, at] for at, mark in numbered if (name, at) in pages}
            listings[name] = self._keep(f"runs/{name}", own, known[name])
        return listings

    def of_files(
        self, kind: str, read: Callable[[Path], T], page_of: Callable[[T], tuple[Listing, File]]
    ) -> list[Listing]:
        """Of the files in one of the store's folders, whose pages rest on nothing else."""
        known = self._known(kind)

        def page(path: Path) -> tuple[str, _KeptPage]:
            mark = _short(mark_of(str(path)))
            return mark, known.get(mark) or _KeptPage(
                *_written(self._settings, *page_of(read(path)))
            )

        return self._keep(kind, dict(self._store.read_all(kind, None, page)), known)

    def _known(self, slot: str) -> dict[str, _KeptPage]:
        """By the state of its source, each page that an earlier build left whole in this site."""
        pages = self._cache.load(f"site/{slot}", self._key, dict[str, _KeptPage]) or {}
        return {
            mark: page
            for mark, page in pages.items()
            if self._sizes.get(f"{page.listing.entry['file']}.js") == page.size
        }

    def _keep(
        self, slot: str, pages: dict[str, _KeptPage], known: dict[str, _KeptPage]
    ) -> list[Listing]:
        if pages != known:
            self._cache.save(f"site/{slot}", self._key, pages)
        return [page.listing for page in pages.values()]

    def _judged(self, places: list[_Place]) -> dict[_Place, _KeptPage]:
        processes = min(os.cpu_count() or 1, _MOST_PROCESSES, len(places) // _BATCH)
        if processes < 2 or sys.platform != "linux":  # elsewhere it is not safe to fork
            return dict(_run_pages(self._store, self._verdicts, self._settings, places))
        places = sorted(places, key=self._by_baseline)
        batches = (places[at : at + _BATCH] for at in range(0, len(places), _BATCH))
        pages: dict[_Place, _KeptPage] = {}
        with ProcessPoolExecutor(processes, multiprocessing.get_context("fork")) as pool:
            for made, warnings in pool.map(partial(_apart, self._settings), batches):
                pages |= made
                self._store.warnings |= warnings
        return pages

    def _by_baseline(self, place: _Place) -> tuple[str, str]:
        """Experiments of one week share their baseline, as a history's neighbours do."""
        name, at = place
        date = self._store.entries(name)[at].date
        return name if name in self._settings.tracked else "", str(date)


def _apart(
    settings: SiteSettings, places: list[_Place]
) -> tuple[dict[_Place, _KeptPage], set[str]]:
    store = ListedStore(settings.root)
    verdicts = Verdicts(store, settings.tracked, settings.threshold)
    return dict(_run_pages(store, verdicts, settings, places)), store.warnings


def _run_pages(
    store: ListedStore, verdicts: Verdicts, settings: SiteSettings, places: list[_Place]
) -> Iterator[tuple[_Place, _KeptPage]]:
    for name, at in places:
        entries = store.entries(name)
        for run in store.each(name, [entries[at]]):
            pairing, is_last = verdicts.pairing(run), at == len(entries) - 1
            comparison = verdicts.comparison(run, pairing, is_last)
            made = run_page(comparison, pairing.guessed, verdicts.is_current(pairing, is_last))
            page = _KeptPage(*_written(settings, *made), pairing, verdicts.basis(pairing, is_last))
            yield (name, at), page


def _written(settings: SiteSettings, listing: Listing, file: File) -> tuple[Listing, int]:
    return listing, (settings.folder / file.name).write_bytes(file.content)


def _short(mark: str) -> str:
    return digest(mark.encode(errors="backslashreplace"))
