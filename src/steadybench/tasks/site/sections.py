"""Each run name's part of the charts and events. It is made again only when that name changes."""

from collections.abc import Callable, Sequence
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
from steadybench.tasks.site.verdicts import Verdicts

_LONG = 500  # runs; finding the changes of fewer is too quick to pay for a process


class Sections:
    def __init__(self, store: Store, verdicts: Verdicts, threshold: float) -> None:
        self._store, self._verdicts, self._threshold = store, verdicts, threshold
        self._cache = Cache(store.root)
        self.describe = _describer(store)

    def of(self, names: Sequence[str]) -> list[Section]:
        """Cached sections are loaded while another process finds a long history's changes."""
        found: dict[str, Section] = {}
        waiting: dict[str, Callable[[], Section]] = {}  # one at most, for memory's sake
        for name in sorted(names, key=lambda name: -len(self._store.entries(name))):
            if section := self._cache.load(*self._cache_slot_and_key(name), Section):
                found[name] = section
            else:
                found |= {begun: finish() for begun, finish in waiting.items()}
                waiting = {name: self._begin(name)}
        found |= {begun: finish() for begun, finish in waiting.items()}
        return [found[name] for name in names]

    def _cache_slot_and_key(self, name: str) -> tuple[str, str]:
        store = self._store
        accepted = [acceptance for acceptance in store.acceptances() if acceptance.name == name]
        sources = self._verdicts.timeline(name).states[-1], store.amendments.fingerprint, accepted
        settings = self._threshold, self.describe is _undescribed
        return f"site/sections/{name}", digest(msgspec.json.encode([sources, settings]))

    def _begin(self, name: str) -> Callable[[], Section]:
        fit = stored_fit(self._store, name)
        steps: Callable[[], Steps] = partial(self._steps, name, fit)
        if len(fit.runs) >= _LONG and parallel.cores() > 1:
            steps = parallel.in_background(steps)
        drawing = drawing_of(fit, self.describe)

        def finish() -> Section:
            section = Section(name, drawing, steps())
            self._cache.save(*self._cache_slot_and_key(name), section)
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
