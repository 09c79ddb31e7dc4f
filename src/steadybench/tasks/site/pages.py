"""The pages of runs, comparisons and profiles. Only those that may have changed are made again."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import Struct

from steadybench.dashboard.files import File
from steadybench.dashboard.pages import Listing, run_page
from steadybench.store.cache import Cache, content_mark
from steadybench.store.files import write_anew
from steadybench.tasks.site.caching_store import CachingStore
from steadybench.tasks.site.meter import Meter
from steadybench.tasks.site.verdicts import Matchup, Verdicts

PAGES = "site/runs"  # in the cache

T = TypeVar("T")


class SiteSettings(NamedTuple):
    folder: Path  # of the site's data
    tracked: Sequence[str]
    threshold: float


class CachedPage(Struct, frozen=True, array_like=True):
    listing: Listing
    size: int
    pairing: Matchup | None = None
    basis: str = ""


Place = tuple[str, int]  # a name, and the number of one of its files


class Pages:
    def __init__(
        self, store: CachingStore, verdicts: Verdicts, settings: SiteSettings, meter: Meter
    ) -> None:
        self._store, self._verdicts, self._settings, self._meter = store, verdicts, settings, meter
        self._cache = Cache(store.root)
        self._key = f"{store.amendments.fingerprint} {settings.threshold}"
        self._sizes = {file.name: file.stat().st_size for file in os.scandir(settings.folder)}
        self._earlier = {name: self._load_cached(f"{PAGES} {name}") for name in store.names()}
        self._pages = dict(self._reusable())

    def lacking(self) -> list[Place]:
        entries = self._store.entries
        places = ((name, at) for name in self._earlier for at in range(len(entries(name))))
        return [place for place in places if place not in self._pages]

    def made(self, places: Iterable[Place], *, only_old: bool = False) -> dict[Place, CachedPage]:
        """Judges and writes them. With `only_old`, none that needs a whole history."""
        pages, verdicts = {}, self._verdicts
        for name, at in places:
            entries = self._store.entries(name)
            for run in self._store.each(name, entries[at : at + 1]):
                pairing, is_last = verdicts.pairing(run), at == len(entries) - 1
                if (is_current := verdicts.is_current(pairing, is_last)) and only_old:
                    continue
                page = run_page(
                    verdicts.comparison(run, pairing, is_last), pairing.guessed, is_current
                )
                basis = verdicts.basis(pairing, is_last)
                pages[name, at] = CachedPage(*self._written(*page), pairing, basis)
                self._meter.finish((name, at))
        return pages

    def add(self, pages: dict[Place, CachedPage]) -> None:
        self._pages |= pages

    def of_runs(self) -> dict[str, list[Listing]]:
        """By name. A file that cannot be read has no page, and is tried again at each build."""
        pages, listings = self._pages, {}
        for name, earlier in self._earlier.items():
            numbered = enumerate(self._verdicts.timeline(name).marks)
            own = {mark: pages[name, at] for at, mark in numbered if (name, at) in pages}
            listings[name] = self._save_cached(f"{PAGES} {name}", own, earlier)
        return listings

    def of_files(
        self, kind: str, read: Callable[[Path], T], page_of: Callable[[T], tuple[Listing, File]]
    ) -> list[Listing]:
        """The pages of stored comparisons or profiles. Each depends on its own file alone."""
        known = self._load_cached(slot := f"site/{kind}")

        def page(path: Path) -> tuple[str, CachedPage]:
            mark = content_mark(path)
            return mark, known.get(mark) or CachedPage(*self._written(*page_of(read(path))))

        return self._save_cached(slot, dict(self._store.read_all(kind, None, page)), known)

    def _load_cached(self, slot: str) -> dict[str, CachedPage]:
        """By the state of its source, each page that an earlier build left whole in this site."""
        pages = self._cache.load(slot, self._key, dict[str, CachedPage]) or {}
        return {
            mark: page
            for mark, page in pages.items()
            if self._sizes.get(f"{page.listing.entry['file']}.js") == page.size
        }

    def _save_cached(
        self, slot: str, pages: dict[str, CachedPage], known: dict[str, CachedPage]
    ) -> list[Listing]:
        if pages != known:
            self._cache.save(slot, self._key, pages)
        return [page.listing for page in pages.values()]

    def _reusable(self) -> Iterator[tuple[Place, CachedPage]]:
        for name, earlier in self._earlier.items():
            marks, basis = self._verdicts.timeline(name).marks, self._verdicts.basis
            for at, mark in enumerate(marks):
                page, is_last = earlier.get(mark), at == len(marks) - 1
                if page and page.pairing and page.basis == basis(page.pairing, is_last):
                    yield (name, at), page

    def _written(self, listing: Listing, file: File) -> tuple[Listing, int]:
        return listing, write_anew(self._settings.folder / file.name, file.content)
