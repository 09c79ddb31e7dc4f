"""The pages of runs, comparisons and profiles. Only those that may have changed are made again."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import Struct

from steadybench.dashboard.files import File, digest
from steadybench.dashboard.pages import Listing, run_page
from steadybench.store.cache import Cache, mark_of
from steadybench.store.files import write_anew
from steadybench.tasks.site import parallel
from steadybench.tasks.site.caching_store import CachingStore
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


class _CachedPage(Struct, frozen=True, array_like=True):
    listing: Listing
    size: int
    pairing: Matchup | None = None
    basis: str = ""


_Place = tuple[str, int]  # a name, and the number of one of its files


class Pages:
    def __init__(self, store: CachingStore, verdicts: Verdicts, settings: SiteSettings) -> None:
        self._store, self._verdicts, self._settings = store, verdicts, settings
        self._cache = Cache(store.root)
        self._key = f"{store.amendments.fingerprint} {settings.threshold}"
        self._sizes = {file.name: file.stat().st_size for file in os.scandir(settings.folder)}
        self._earlier = {name: self._load_cached(f"runs/{name}") for name in store.names()}
        self._pages = dict(self._reusable())

    def judge_backlog(self) -> None:
        """Where many runs lack a page, other processes make those that need no whole history."""
        places = self._without_page()
        processes = min(parallel.cores(), _MOST_PROCESSES, len(places) // _BATCH)
        if processes < 2:
            return
        places.sort(key=self._by_baseline)
        batches = (places[at : at + _BATCH] for at in range(0, len(places), _BATCH))
        for made, warnings in parallel.map_in_processes(
            partial(_make_in_worker, self._settings), batches, processes
        ):
            self._pages |= made
            self._store.warnings |= warnings

    def of_runs(self) -> dict[str, list[Listing]]:
        """By name. A file that cannot be read has no page, and is tried again at each build."""
        pages, listings = self._pages, {}
        pages |= _run_pages(self._store, self._verdicts, self._settings, self._without_page())
        for name, earlier in self._earlier.items():
            numbered = enumerate(map(_file_digest, self._verdicts.timeline(name).marks))
            own = {mark: pages[name, at] for at, mark in numbered if (name, at) in pages}
            listings[name] = self._save_cached(f"runs/{name}", own, earlier)
        return listings

    def of_files(
        self, kind: str, read: Callable[[Path], T], page_of: Callable[[T], tuple[Listing, File]]
    ) -> list[Listing]:
        """The pages of stored comparisons or profiles. Each depends on its own file alone."""
        known = self._load_cached(kind)

        def page(path: Path) -> tuple[str, _CachedPage]:
            mark = _file_digest(mark_of(str(path)))
            return mark, known.get(mark) or _CachedPage(
                *_written(self._settings, *page_of(read(path)))
            )

        return self._save_cached(kind, dict(self._store.read_all(kind, None, page)), known)

    def _load_cached(self, slot: str) -> dict[str, _CachedPage]:
        """By the state of its source, each page that an earlier build left whole in this site."""
        pages = self._cache.load(f"site/{slot}", self._key, dict[str, _CachedPage]) or {}
        return {
            mark: page
            for mark, page in pages.items()
            if self._sizes.get(f"{page.listing.entry['file']}.js") == page.size
        }

    def _save_cached(
        self, slot: str, pages: dict[str, _CachedPage], known: dict[str, _CachedPage]
    ) -> list[Listing]:
        if pages != known:
            self._cache.save(f"site/{slot}", self._key, pages)
        return [page.listing for page in pages.values()]

    def _reusable(self) -> Iterator[tuple[_Place, _CachedPage]]:
        for name, earlier in self._earlier.items():
            marks, basis = self._verdicts.timeline(name).marks, self._verdicts.basis
            for at, mark in enumerate(marks):
                page, is_last = earlier.get(_file_digest(mark)), at == len(marks) - 1
                if page and page.pairing and page.basis == basis(page.pairing, is_last):
                    yield (name, at), page

    def _without_page(self) -> list[_Place]:
        entries = self._store.entries
        places = ((name, at) for name in self._earlier for at in range(len(entries(name))))
        return [place for place in places if place not in self._pages]

    def _by_baseline(self, place: _Place) -> tuple[str, str]:
        """Sort key: runs that need the same baseline runs come together, to be read once."""
        name, at = place
        date = self._store.entries(name)[at].date
        return name if name in self._settings.tracked else "", str(date)


def _make_in_worker(
    settings: SiteSettings, places: list[_Place]
) -> tuple[dict[_Place, _CachedPage], set[str]]:
    store = CachingStore(settings.root)
    verdicts = Verdicts(store, settings.tracked, settings.threshold)
    return dict(_run_pages(store, verdicts, settings, places, only_old=True)), store.warnings


def _run_pages(
    store: CachingStore,
    verdicts: Verdicts,
    settings: SiteSettings,
    places: list[_Place],
    only_old: bool = False,
) -> Iterator[tuple[_Place, _CachedPage]]:
    for name, at in places:
        entries = store.entries(name)
        for run in store.each(name, [entries[at]]):
            pairing, is_last = verdicts.pairing(run), at == len(entries) - 1
            if (is_current := verdicts.is_current(pairing, is_last)) and only_old:
                continue
            comparison = verdicts.comparison(run, pairing, is_last)
            made = run_page(comparison, pairing.guessed, is_current)
            page = _CachedPage(
                *_written(settings, *made), pairing, verdicts.basis(pairing, is_last)
            )
            yield (name, at), page


def _written(settings: SiteSettings, listing: Listing, file: File) -> tuple[Listing, int]:
    return listing, write_anew(settings.folder / file.name, file.content)


def _file_digest(mark: str) -> str:
    return digest(mark.encode(errors="backslashreplace"))
