"""Each run judged against the runs before it, and what those verdicts rest on."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from itertools import accumulate
from typing import NamedTuple

import msgspec

from steadybench.dashboard.baselines import alike_by_name, likeliest_baseline
from steadybench.dashboard.files import digest
from steadybench.judge.history.window import Window
from steadybench.model.change import Acceptance
from steadybench.model.comparison import WINDOW, Comparison
from steadybench.model.errors import InputError
from steadybench.model.run import Run, runs_in_order
from steadybench.store.baseline import NAME_SLACK, Baseline, baseline_for
from steadybench.store.cache import Cache
from steadybench.store.entries import Entry
from steadybench.store.folder import Store
from steadybench.tasks.history.compare import Rules, compare_with

# A name's last run shows what is open until its baseline has this many later runs. Finding that
# takes the whole history, which would be too slow for every page.
_CURRENT_FOR = 3
_WINDOWS_KEPT = 4  # each holds on to its runs


class Matchup(NamedTuple):
    """A run, as far as the choice of its baseline knows it, and the names to judge it against."""

    name: str
    date: datetime
    position: int | None
    baselines: tuple[str, ...]
    guessed: bool  # an experiment that recorded no baseline


class _NameFiles:
    """The files of one name."""

    def __init__(self, entries: Sequence[Entry], marks: Sequence[str]) -> None:
        self.entries, self.marks = entries, marks
        # The n-th stands for the first n files.
        self.states = list(accumulate(self.marks, _chained, initial=""))
        self._dates = _least_from_each([e.date.timestamp() if e.date else 0 for e in entries])
        self._positions = _least_from_each(
            [math.inf if entry.position is None else entry.position for entry in entries]
        )

    def reach(self, date: datetime, position: int | None) -> int:
        """No file after this many can hold a run that precedes the given one."""
        by_date = bisect_right(self._dates, date.timestamp() + NAME_SLACK.total_seconds())
        return max(by_date, 0 if position is None else bisect_right(self._positions, position))

    def state(self, count: int) -> str:
        return self.states[min(count, len(self.entries))]


class Verdicts:
    def __init__(self, store: Store, tracked: Sequence[str], threshold: float) -> None:
        self._store, self._tracked, self._threshold = store, tracked, threshold
        self._accepted = sorted(store.acceptances(), key=lambda acceptance: acceptance.at)
        encoded = (msgspec.json.encode(one).decode() for one in self._accepted)
        self._marks = list(accumulate(encoded, _chained, initial=""))  # of the first n of them
        self._timelines: dict[str, _NameFiles] = {}
        self._cache = Cache(store.root)
        self._windows = lru_cache(_WINDOWS_KEPT)(lambda name, machine: Window())

    def timeline(self, name: str) -> _NameFiles:
        if name not in self._timelines:
            entries = self._store.entries(name)
            self._timelines[name] = _NameFiles(entries, self._cache.marks_of(name, entries))
        return self._timelines[name]

    def pairing(self, run: Run) -> Matchup:
        baselines = (run.name,) if run.name in self._tracked else run.baselines
        if guessed := not baselines:
            guess = likeliest_baseline(run, self._tracked, lambda name: self._run_then(name, run))
            baselines = (guess or run.name,)
        return Matchup(run.name, run.date, run.position, baselines, guessed)

    def likely_baseline(self, name: str, at: int) -> str:
        """Of a name's file, which is opened only if the name does not tell."""
        alike = [name] if name in self._tracked else alike_by_name(name, self._tracked)
        if len(alike) > 1:
            for run in self._store.each(name, [self._store.entries(name)[at]]):
                return self.pairing(run).baselines[0]
        return alike[0] if alike else name

    def comparison(self, run: Run, pairing: Matchup, is_last: bool) -> Comparison:
        baselines = [self._baseline(name, run) for name in pairing.baselines]
        # Nothing says what an imported experiment was meant to measure.
        rules = Rules(self._threshold, missing=not pairing.guessed)
        with_open, window_for = self.is_current(pairing, is_last), partial(self._window, run)
        return compare_with(baselines, run, rules, with_open=with_open, window_for=window_for)

    def basis(self, pairing: Matchup, is_last: bool) -> str:
        """It changes whenever the run's verdicts may, but not for a later run."""
        is_current = self.is_current(pairing, is_last)
        accepted = self._accepted if is_current else self._accepted_by(pairing.date)
        parts = [f"{pairing.name in self._tracked} {is_current} {self._marks[len(accepted)]}"]
        for name, at, _ in (baseline.partition("@") for baseline in pairing.baselines):
            timeline = self.timeline(name)
            # A run that is older than its baseline is judged against the oldest runs.
            count = max(timeline.reach(pairing.date, pairing.position), WINDOW + 1)
            parts.append(timeline.states[-1] if at else timeline.state(count))
        for name in self._tracked if pairing.guessed else ():
            timeline = self.timeline(name)
            parts.append(timeline.state(max(timeline.reach(pairing.date, None), 1)))
        return " ".join(parts)

    def is_current(self, pairing: Matchup, is_last: bool) -> bool:
        """Whether its page tells what is open."""
        timelines = (self.timeline(name.partition("@")[0]) for name in pairing.baselines)
        return is_last and any(
            len(timeline.entries) - timeline.reach(pairing.date, pairing.position) <= _CURRENT_FOR
            for timeline in timelines
        )

    def _window(self, run: Run, baseline: Baseline) -> Window:
        return self._windows(baseline.runs[-1].name if baseline.runs else "", run.machine)

    def _accepted_by(self, date: datetime) -> list[Acceptance]:
        """The acceptances of changes that had begun by then, whenever they were made."""
        return self._accepted[: bisect_right(self._accepted, date, key=lambda one: one.at)]

    def _run_then(self, name: str, run: Run) -> Run | None:
        timeline = self.timeline(name)
        earlier = reversed(timeline.entries[: timeline.reach(run.date, None)])
        measured = (r for r in self._store.each(name, earlier) if r.results and r.date <= run.date)
        return next(measured, None) or next(self._store.each(name, timeline.entries[:1]), None)

    def _baseline(self, name: str, run: Run) -> Baseline:
        with suppress(InputError):  # NAME@COMMIT, whose run is gone
            if self._store.has(name.partition("@")[0]):  # and not a file where the run was measured
                baseline = baseline_for(self._store, name, run)
                is_first = name == run.name and runs_in_order([*baseline.runs, run])[0] is run
                return Baseline([]) if is_first else baseline
        return Baseline([], notes=(f"its baseline {name} is not here",))


def _chained(state: str, mark: str) -> str:
    return digest(f"{state}{mark}".encode(errors="backslashreplace"))


def _least_from_each(values: Sequence[float]) -> list[float]:
    return list(accumulate(reversed(values), min))[::-1]
