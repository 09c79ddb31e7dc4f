"""The `by-case` method: a program of many cases is launched for one at a time, and briefly.

The two launches of a pair are then milliseconds apart, not minutes, and a case that is settled is
launched no more. Whatever a program does not obey falls back to a plainer way of launching it.
"""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from msgspec import structs

from steadybench.formats.case_flags import CaseFlags, Length
from steadybench.formats.checks import LONGEST_NAMES, with_only_cases
from steadybench.formats.registry import format_named
from steadybench.model.benchmark import Benchmark
from steadybench.model.metrics import MAX_RSS
from steadybench.model.result import Key, Result, result_of
from steadybench.runner.oneshot.case_length import brief_length, iteration_seconds, length_for
from steadybench.runner.process.launcher import Launcher

Results = dict[int, list[Result]]  # by side
# Launches a side, as planned but for a change to its benchmark.
Launch = Callable[[int, Callable[[Benchmark], Benchmark]], list[Result]]

_LOOKS = 5  # at a launch's threads, without which it is not known to have only one


class _Way(NamedTuple):
    """How a case is launched. Those with no length of their own share a launch."""

    is_chosen: bool = True  # the program is told its name; if not, it runs whole
    length: Length | None = None
    is_pinned: bool = False  # both launches of a pair keep to one CPU


_OWN_LENGTH, _WHOLE = _Way(), _Way(is_chosen=False)


def by_case_obstacle(sides: Sequence[Benchmark]) -> str | None:
    """Why the settings of one benchmark's sides rule the method out, if they do."""
    for one in sides:
        how, launch = one.interpretation, one.launch
        if not format_named(how.format).case_flags:
            return f'format = "{how.format}" has no flags that choose a case'
        if launch.brief is False:
            return "it has `brief = false`"
        if launch.before or launch.after or MAX_RSS in how.metrics:
            return "its `before`, `after` or max_rss is about a whole launch"
        if re.findall(r"\{[^}]*\}", how.label or "{label}") != ["{label}"]:
            return "its `label` hides the names of its cases"
    return None


def _has_one_thread(launcher: Launcher, launch: Callable[[], object]) -> bool:
    """Only such a case can be pinned. On a shared machine, two cores' difference is most noise."""
    with launcher.counting_threads() as counts:
        launch()
    return counts.count(1) >= _LOOKS and max(counts) == 1


class Cases:
    """Those of one benchmark, and the way in which each is launched."""

    def __init__(self, sides: Mapping[int, Benchmark], launcher: Launcher) -> None:
        self._planned, self._launcher, self._rounds = sides, launcher, 0
        flags = format_named(next(iter(sides.values())).interpretation.format).case_flags
        assert flags
        self._flags: CaseFlags = flags
        self._surveyed: dict[str, Results] = {}  # by the case's name
        self._ways: dict[str, _Way] = {}
        self._start_up = 0.0

    def round(
        self, sides: Sequence[int], wanted: Callable[[Key, int], bool], launch: Launch
    ) -> Iterator[Results]:
        """The results of each pair of launches."""
        self._rounds += 1
        if not self._surveyed and (whole := self._survey(sides, launch)):
            yield whole
            return
        shared: dict[_Way, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name, surveyed in self._surveyed.items():
            own = [s for s in sides if any(wanted(one.key, s) for one in surveyed.get(s, ()))]
            if own and name not in self._ways:
                self._ways[name] = self._way_for(name, launch)
            if own and (way := self._ways[name]).length:
                yield {side: self._results(side, [name], way, launch) for side in own}
                continue
            for side in own:
                shared[way][side].append(name)
        for way, names in shared.items():
            own = [side for side in sides if side in names]
            yield {side: self._results(side, names[side], way, launch) for side in own}

    def _survey(self, sides: Sequence[int], launch: Launch) -> Results | None:
        """Learns the cases from a launch of all of them. If that was a plain one, it counts."""
        if self._flags.lasting:
            started, length = time.perf_counter(), Length(self._flags.shortest / 10, 1)
            found = {s: launch(s, partial(self._changed, (), length)) for s in sides}
            seconds = (time.perf_counter() - started) / len(sides)
            if not any(map(self._has_failed, found.values())):
                self._learn(found)
                self._choose_ways(seconds, launch)
                return None
        found = {side: launch(side, lambda same: same) for side in sides}
        self._learn(found)
        is_whole = any(map(self._has_failed, found.values()))
        self._ways = dict.fromkeys(self._surveyed, _WHOLE if is_whole else _OWN_LENGTH)
        return found

    def _learn(self, found: Results) -> None:
        for side, results in found.items():
            for result in filter(self._is_of_a_case, results):
                own = self._surveyed.setdefault(self._name_of(result), {})
                own.setdefault(side, []).append(result)

    def _choose_ways(self, survey_seconds: float, launch: Launch) -> None:
        """For all cases at once, if a launch of one shows that this would gain nothing."""
        if (count := len(self._surveyed)) < 2:
            self._start_up = survey_seconds / 2
            return
        name = min(self._surveyed, key=lambda one: iteration_seconds(self._all_of(one)))
        side, started = next(iter(self._surveyed[name])), time.perf_counter()
        given = launch(side, partial(self._changed, [name], Length(self._flags.shortest / 10, 1)))
        seconds = time.perf_counter() - started
        self._start_up = max((count * seconds - survey_seconds) / (count - 1), 0.0)
        if len({self._name_of(one) for one in given}) == count:  # a script drops its arguments
            self._ways = dict.fromkeys(self._surveyed, _WHOLE)

    def _way_for(self, name: str, launch: Launch) -> _Way:
        def trial(side: int, length: Length) -> list[Result]:
            given = self._launched(side, [name], _Way(True, length, is_pinned), launch)
            is_complete = len(given) == len(self._surveyed[name][side])
            return given if is_complete and all(one.status == "ok" for one in given) else []

        surveyed = self._all_of(name)
        if any(one.status != "ok" for one in surveyed):  # which may be for lack of time
            return _OWN_LENGTH
        iteration, sides = iteration_seconds(surveyed), self._surveyed[name]
        free = _Way(length=brief_length(self._flags.shortest, iteration))
        is_pinned = all(
            _has_one_thread(self._launcher, partial(self._launched, s, [name], free, launch))
            for s in sides
        )
        length = length_for(
            [partial(trial, s) for s in sides], self._flags, iteration, self._start_up
        )
        return _Way(True, length, is_pinned) if length else _OWN_LENGTH

    def _results(self, side: int, names: Sequence[str], way: _Way, launch: Launch) -> list[Result]:
        """A case that gives nothing without the others, as it did with them, is launched so."""

        def of(names: Sequence[str], way: _Way) -> list[Result]:
            given = self._launched(side, names, way, launch)
            failures = [one for one in given if not self._is_of_a_case(one)]
            if failures and way == _OWN_LENGTH and len(names) > 1:  # to see whose it is
                return [one for name in names for one in of([name], way)]
            keys = {one.key for one in given}
            lost = (one for name in names for one in self._surveyed[name][side] if failures)
            return [one for one in given if one not in failures] + [
                structs.replace(failures[-1], label=one.label, benchmark=one.benchmark)
                for one in lost
                if one.key not in keys
            ]

        given = of(names, way)
        outcomes = {one.key: one.status for one in given}
        dependent = {
            name: _WHOLE
            for name in (names if way == _OWN_LENGTH else ())
            for one in self._surveyed[name][side]
            if outcomes.get(one.key) not in ("ok", one.status)
        }
        self._ways |= dependent
        kept = [one for one in given if self._name_of(one) not in dependent]
        return kept + of([*dependent], _WHOLE) if dependent else kept

    def _launched(self, side: int, names: Sequence[str], way: _Way, launch: Launch) -> list[Result]:
        """What it gave for these cases, and any failure of the launch as a whole."""
        is_told = way.is_chosen and sum(map(len, names)) <= LONGEST_NAMES
        with self._launcher.on_one_cpu(self._rounds // 2) if way.is_pinned else nullcontext():
            given = launch(side, partial(self._changed, names if is_told else (), way.length))
        command, asked = result_of(self._planned[side], status="skipped").command, set(names)
        pinned = {"pinned": "each pair to one CPU"} if way.is_pinned else {}
        return [
            structs.replace(one, command=command, evidence=one.evidence | pinned)
            for one in given
            if not self._is_of_a_case(one) or self._name_of(one) in asked
        ]

    def _changed(self, names: Sequence[str], length: Length | None, one: Benchmark) -> Benchmark:
        if length and self._flags.lasting:
            one = one.changed(command=self._flags.lasting(one.launch.command, length))
        return with_only_cases(one, names) if names else one

    def _name_of(self, result: Result) -> str:
        how, label = next(iter(self._planned.values())).interpretation, result.label
        for metric in (*how.metrics, *format_named(how.format).usual):
            label = label.removesuffix(f" [{metric}]")
        before, _, after = (how.label or "{label}").partition("{label}")
        return self._flags.name_of(label.removeprefix(before).removesuffix(after))

    def _all_of(self, name: str) -> list[Result]:
        return [one for results in self._surveyed[name].values() for one in results]

    def _has_failed(self, results: Sequence[Result]) -> bool:
        return not all(map(self._is_of_a_case, results))

    @staticmethod
    def _is_of_a_case(result: Result) -> bool:
        """And not the failure of a launch as a whole, which has the benchmark's own name."""
        return result.status == "ok" or bool(result.benchmark)
