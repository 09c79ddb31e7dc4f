"""What an earlier build did not leave. Where that is much, several processes share it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain, groupby
from typing import NamedTuple

from steadybench.dashboard.lines import Section
from steadybench.model.status import Standing
from steadybench.tasks.history.status import standings_of
from steadybench.tasks.history.stored_ledger import StoredLedger, has_ledger
from steadybench.tasks.site import parallel
from steadybench.tasks.site.caching_store import CachingStore
from steadybench.tasks.site.meter import Meter
from steadybench.tasks.site.pages import CachedPage, Pages, Place, SiteSettings
from steadybench.tasks.site.sections import Sections
from steadybench.tasks.site.verdicts import Verdicts

# The fewest runs that pay for a process, which must first read their baseline.
_FEWEST_RUNS = 60
_MOST_PROCESSES = 4  # each takes about 100 MiB
_SLACK = 0.2  # a history that is this much over a process's share is still not divided


class _Made(NamedTuple):
    pages: dict[Place, CachedPage]
    sections: list[Section]
    standings: dict[str, list[Standing]]
    warnings: set[str]


_Job = Callable[[], _Made]


class Backlog(NamedTuple):
    store: CachingStore
    verdicts: Verdicts
    pages: Pages
    sections: Sections
    settings: SiteSettings
    meter: Meter

    def work_off(self) -> dict[str, list[Standing]]:
        """Gives `pages` and `sections` all that they lack, and returns each history's standings."""
        groups, names = self._lacking_by_baseline(), self.sections.lacking()
        places = list(chain(*groups.values()))
        self.meter.expect([*places, *names])
        self.meter.text = "judging the runs, and finding each name's changes"
        processes = min(parallel.cores(), _MOST_PROCESSES, len(places) // _FEWEST_RUNS)
        jobs = self._jobs(groups, names, processes) if processes else []
        standings: dict[str, list[Standing]] = {}
        for made in parallel.results_of(jobs, processes, self.meter):
            self.pages.add(made.pages)
            self.sections.add(made.sections)
            self.store.warnings |= made.warnings
            standings |= made.standings
        self.sections.make_rest()  # first, since it finds what the last runs' pages show as open
        self.pages.add(self.pages.made(chain(*self._lacking_by_baseline().values())))
        return {
            name: standings[name] if name in standings else self._standings(name)
            for name in self.settings.tracked
        }

    def _jobs(
        self, groups: dict[str, list[Place]], names: Sequence[str], processes: int
    ) -> list[_Job]:
        """The long ones first, so that no process is left alone with one at the end."""
        sizes = {place: self.store.size_of(*place) for place in chain(*groups.values())}
        share = sum(sizes.values()) / processes or 1
        waiting = dict.fromkeys(names)
        work: list[tuple[list[Place], str | None]] = []
        for baseline, own in groups.items():
            parts = _divided({place: sizes[place] for place in own}, share)
            if len(parts) == 1 and baseline in waiting:  # one process then reads its runs, once
                work.append((parts[0], baseline))
                del waiting[baseline]
            else:
                work += ((part, None) for part in parts)
        work.sort(key=lambda job: -sum(sizes[place] for place in job[0]))
        return [partial(self._made, *job) for job in (*work, *(([], name) for name in waiting))]

    def _made(self, places: Sequence[Place], name: str | None) -> _Made:
        """Those pages that need no whole history, and all that needs the whole of `name`.

        Of a long name only the ledger, since the rest must have the memory to itself.
        """
        if name is None:
            return _Made(self.pages.made(places, only_old=True), [], {}, self.store.warnings)
        pages = self._pages_and_ledger(places, name)
        if self.sections.is_long(name):
            return _Made(pages, [], {}, self.store.warnings)
        made = _Made(pages, [self.sections.made(name)], {}, self.store.warnings)
        if name in self.settings.tracked:
            made.pages.update(self.pages.made([(name, len(self.store.entries(name)) - 1)]))
            made.standings[name] = self._standings(name)
        return made

    def _pages_and_ledger(self, places: Sequence[Place], name: str) -> dict[Place, CachedPage]:
        """The name's section is made from its ledger, which so needs no file to be read again."""
        if not has_ledger(self.store, name):
            return self.pages.made(places, only_old=True)
        pages: dict[Place, CachedPage] = {}
        ledger = StoredLedger(self.store, name)
        for own, at in places:
            pages |= self.pages.made([(own, at)], only_old=True)
            if own == name:
                ledger.add(self.store.entries(name)[at])
        ledger.completed()
        return pages

    def _standings(self, name: str) -> list[Standing]:
        return standings_of(self.store, name, self.settings.threshold)

    def _lacking_by_baseline(self) -> dict[str, list[Place]]:
        """Oldest first, so that each run finds its baseline's window where the last one left it."""
        entries, groups = self.store.entries, defaultdict(list)
        for place in sorted(self.pages.lacking(), key=lambda p: str(entries(p[0])[p[1]].date)):
            groups[self.verdicts.likely_baseline(*place)].append(place)
        return groups


def _divided(sizes: dict[Place, int], share: float) -> list[list[Place]]:
    """Into stretches of neighbours, whose sizes come to about one `share` each."""
    ends, total = dict(zip(sizes, accumulate(sizes.values()), strict=True)), sum(sizes.values())
    count = max(math.ceil(total / share - _SLACK), 1)
    return [list(part) for _, part in groupby(ends, lambda one: ends[one] * count // (total + 1))]
