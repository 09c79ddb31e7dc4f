"""What an earlier build did not leave. Where that is much, several processes share it."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, groupby
from typing import NamedTuple

from steadybench.dashboard.baselines import alike_by_name
from steadybench.dashboard.lines import Section
from steadybench.model.status import Standing
from steadybench.tasks.history.status import standings_of
from steadybench.tasks.site import parallel
from steadybench.tasks.site.caching_store import CachingStore
from steadybench.tasks.site.meter import Meter
from steadybench.tasks.site.pages import CachedPage, Pages, Place, SiteSettings
from steadybench.tasks.site.sections import Sections

# The fewest runs that pay for a process, which must first read their baseline.
_FEWEST_RUNS = 60
_MOST_PROCESSES = 4  # each takes about 100 MiB


class _Made(NamedTuple):
    pages: dict[Place, CachedPage]
    sections: list[Section]
    standings: dict[str, list[Standing]]
    warnings: set[str]


class Backlog(NamedTuple):
    store: CachingStore
    pages: Pages
    sections: Sections
    settings: SiteSettings
    meter: Meter

    def work_off(self) -> dict[str, list[Standing]]:
        """Gives `pages` and `sections` all that they lack, and returns each history's standings."""
        places, names = sorted(self.pages.lacking(), key=self._by_baseline), self.sections.lacking()
        self.meter.expect([*places, *names])
        self.meter.text = "judging the runs, and finding each name's changes"
        processes = min(parallel.cores(), _MOST_PROCESSES, len(places) // _FEWEST_RUNS) or 1
        # The long jobs come first, so that no process is left alone with one at the end.
        jobs: list[Callable[[], _Made]] = [
            *(partial(self._old_pages, share) for share in self._shares(places, processes)),
            *(partial(self._name, name) for name in names if not self.sections.is_long(name)),
        ]
        standings: dict[str, list[Standing]] = {}
        for made in parallel.results_of(jobs if processes > 1 else [], processes, self.meter):
            self.pages.add(made.pages)
            self.sections.add(made.sections)
            self.store.warnings |= made.warnings
            standings |= made.standings
        self.sections.make_rest()  # first, since it finds what the last runs' pages show as open
        self.pages.add(self.pages.made(sorted(self.pages.lacking(), key=self._by_baseline)))
        return {
            name: standings[name] if name in standings else self._standings(name)
            for name in self.settings.tracked
        }

    def _old_pages(self, places: Sequence[Place]) -> _Made:
        return _Made(self.pages.made(places, only_old=True), [], {}, self.store.warnings)

    def _name(self, name: str) -> _Made:
        """Its section and, while a history's latest runs are at hand, all else that needs them."""
        made = _Made({}, [self.sections.made(name)], {}, self.store.warnings)
        if name in self.settings.tracked:
            made.pages.update(self.pages.made([(name, len(self.store.entries(name)) - 1)]))
            made.standings[name] = self._standings(name)
        return made

    def _standings(self, name: str) -> list[Standing]:
        return standings_of(self.store, name, self.settings.threshold)

    def _by_baseline(self, place: Place) -> tuple[list[str], str]:
        """Sort key: runs that likely have the same baseline come together, and share its window."""
        (name, at), tracked = place, self.settings.tracked
        baselines = [name] if name in tracked else alike_by_name(name, tracked)
        return baselines, str(self.store.entries(name)[at].date)

    def _shares(self, places: Sequence[Place], count: int) -> list[list[Place]]:
        """Neighbours, and about as many bytes of them in each."""
        ends = list(accumulate(self.store.size_of(name, at) for name, at in places))
        shares = groupby(range(len(places)), lambda at: ends[at] * count // (ends[-1] + 1))
        return [[places[at] for at in share] for _, share in shares]
