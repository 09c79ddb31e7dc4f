"""Each run name's part of the charts and events. It is made again only when that name changes."""

from collections.abc import Callable, Iterable
from functools import cache, partial

import msgspec

from steadybench.dashboard.events import Steps, steps_of
from steadybench.dashboard.files import digest
from steadybench.dashboard.lines import Describe, Section, drawing_of
from steadybench.judge.changes.find import Fit
from steadybench.model.benchmark import Info
from steadybench.store.cache import Cache
from steadybench.store.folder import UPSTREAM, Store
from steadybench.tasks.history.cached_changes import all_changes, stored_fit
from steadybench.tasks.site import parallel
from steadybench.tasks.site.meter import Meter
from steadybench.tasks.site.verdicts import Verdicts

# Runs. The section of a name with so many takes two processes, and too much memory to stand
# beside another.
_LONG = 500
SECTIONS = "site/sections"  # in the cache


class Sections:
    def __init__(self, store: Store, verdicts: Verdicts, threshold: float, meter: Meter) -> None:
        self._store, self._verdicts, self._threshold, self._meter = (
            store,
            verdicts,
            threshold,
            meter,
        )
        self._cache = Cache(store.root)
        self._found: dict[str, Section] = {}
        self.describe = _describer(store)

    def all(self) -> list[Section]:
        return [self._found[name] for name in self._store.names()]

    def lacking(self) -> list[str]:
        """The longest first. No section is loaded for this, so the process stays small."""
        return [
            name for name in self._rest() if not self._cache.has(*self._cache_slot_and_key(name))
        ]

    def is_long(self, name: str) -> bool:
        return len(self._store.entries(name)) >= _LONG

    def made(self, name: str) -> Section:
        return self._begin(name)()

    def add(self, sections: Iterable[Section]) -> None:
        self._found |= {section.name: section for section in sections}

    def make_rest(self) -> None:
        """Cached sections are loaded while another process finds a long history's changes."""
        waiting: list[Callable[[], Section]] = []  # one at most, for memory's sake
        for name in self._rest():
            if section := self._cache.load(*self._cache_slot_and_key(name), Section):
                self.add([section])
            else:
                self.add(finish() for finish in waiting)
                waiting = [self._begin(name)]
        self.add(finish() for finish in waiting)

    def _rest(self) -> list[str]:
        names = (name for name in self._store.names() if name not in self._found)
        return sorted(names, key=lambda name: -len(self._store.entries(name)))

    def _cache_slot_and_key(self, name: str) -> tuple[str, str]:
        store = self._store
        accepted = [acceptance for acceptance in store.acceptances() if acceptance.name == name]
        sources = self._verdicts.timeline(name).states[-1], store.amendments.fingerprint, accepted
        settings = self._threshold, self.describe is _undescribed
        return f"{SECTIONS} {name}", digest(msgspec.json.encode([sources, settings]))

    def _begin(self, name: str) -> Callable[[], Section]:
        fit = stored_fit(self._store, name)
        steps: Callable[[], Steps] = partial(self._steps, name, fit)
        if self.is_long(name) and parallel.cores() > 1:
            steps = parallel.Background(steps, self._meter).result
        drawing = drawing_of(fit, self.describe)

        def finish() -> Section:
            section = Section(name, drawing, steps())
            self._cache.save(*self._cache_slot_and_key(name), section)
            self._meter.finish(name)
            return section

        return finish

    def _steps(self, name: str, fit: Fit) -> Steps:
        return steps_of(all_changes(self._store, name, fit, self._threshold), fit)


def _describer(store: Store) -> Describe:
    """Our results describe themselves. Upstream's have no tags, groups or notes."""
    if not (store.root / UPSTREAM).is_dir():
        return _undescribed
    from steadybench.suites.upstream import description_of

    return cache(description_of)


def _undescribed(suite: str, label: str) -> Info:
    return Info()
