"""What the latest runs of each series show, before enough of them have made it a step."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from steadybench.judge.changes.series import Series
from steadybench.judge.history.baseline import MatchPolicy, Past, past_of
from steadybench.judge.history.estimates import Finding, Subject, findings, histories_of
from steadybench.judge.history.spells import Point, Spell, spells_of
from steadybench.judge.verdict import threshold_of, verdict_of
from steadybench.model.comparison import WINDOW
from steadybench.model.metrics import median
from steadybench.model.run import Run
from steadybench.stats.noise import APART
from steadybench.stats.streaks import Stage, stages_of, streaks_of


class Unconfirmed(NamedTuple):
    start: int  # the first point at the new level
    before: float
    after: float
    doubtful: bool = False  # one run, where the series has been before without staying


class Focus(NamedTuple):
    """Only the steps that begin in certain runs are wanted, so others may be left out."""

    runs: Set[int]  # by their `id()`
    spells_of: Callable[[list[Point]], list[Spell]] = spells_of  # the caller may have them at hand

    def has_one_of(self, series: Series, places: Iterable[int]) -> bool:
        return any(id(series.runs[at]) in self.runs for at in places)

    def has_streak(self, series: Series, past: Past, length: int) -> bool:
        """Whether it has the newest run, or another of a streak of that length."""
        earlier = past.points[1 - length :] if length > 1 else ()
        return id(series.runs[-1]) in self.runs or any(id(run) in self.runs for run, _ in earlier)


def unconfirmed_steps(
    series: dict[int, Series],
    confirmed: Sequence[Sequence[int]],
    runs: Sequence[Run],
    threshold: float,
    policy: MatchPolicy,
    least_noise: float,
    focus: Focus | None = None,
) -> Iterator[tuple[int, list[Unconfirmed]]]:
    """For each index: a streak of runs at a new level, or a newest one that `compare` flags.

    `confirmed` has where the steps of each series begin.
    """
    last_steps = [starts[-1] if starts else 0 for starts in confirmed]
    for subjects in _by_newest_run(series, runs, policy, focus):
        histories = histories_of(list(subjects.values()), threshold, least_noise=least_noise)
        since = [
            _since_step(series[at], last_steps[at], past) for at, (_, past) in subjects.items()
        ]
        lengths = streaks_of(histories, np.array(since)).tolist()
        wanted = [
            (row, at)
            for row, (at, (_, past)) in enumerate(subjects.items())
            if not focus
            or focus.has_streak(series[at], past, lengths[row])
            or focus.has_one_of(series[at], confirmed[at])
        ]
        found = findings(histories) if wanted else []  # of all, since each has a say in the rest
        for row, at in wanted:
            steps = _steps(
                series[at], subjects[at], found[row], lengths[row], since[row], threshold
            )
            yield at, [step for step in steps if step.start > last_steps[at]]


def _steps(
    series: Series, subject: Subject, finding: Finding, streak: int, stretch: int, threshold: float
) -> Iterator[Unconfirmed]:
    (result, past), (estimate, noise, spikes, _) = subject, finding
    values, runs = [*past.values, estimate.new], [*(run for run, _ in past.points), series.runs[-1]]
    verdict = verdict_of(estimate, threshold_of(result, threshold), lower_is_better=True)
    is_flagged, stages = verdict in ("regressed", "improved"), []
    if streak:
        level = median(values[-stretch:-streak])
        stages = stages_of(level, values[-streak:], noise * (estimate.divisor or level))
    is_spike = verdict == "inconclusive" and spikes and abs(estimate.shift) > APART * noise
    is_told = stages and (stages[-1].after > stages[-1].before) == (estimate.shift > 0)
    if (is_flagged and not is_told) or (is_spike and not streak):
        stages.append(Stage(1, estimate.base, estimate.new))
    scale = series.values[-1] / values[-1] if series.raw and values[-1] else 1.0
    for age, before, after in stages:
        start = next(
            at for at in reversed(range(len(series.runs))) if series.runs[at] is runs[-age]
        )
        yield Unconfirmed(start, before * scale, after * scale, not (streak or is_flagged))


def _by_newest_run(
    series: dict[int, Series], runs: Sequence[Run], policy: MatchPolicy, focus: Focus | None
) -> Iterator[dict[int, Subject]]:
    """Each series' newest result and its window, grouped as `compare` would have judged them."""
    counts: Counter[tuple[str, str]] = Counter()
    places = {}
    for run in runs:
        line = run.name, "" if policy.any_machine else run.machine
        counts[line] += 1
        places[id(run)] = counts[line]
    together: dict[int, dict[int, Subject]] = defaultdict(dict)
    too_old = set(takewhile(lambda run: run not in focus.runs, map(id, runs))) if focus else ()
    spelled = focus.spells_of if focus else spells_of
    for index, one in series.items():
        if id(one.runs[-1]) in too_old:
            continue
        if one.runs[-1].in_range and one.raw:  # its own pairs judge it, and no later run will
            continue
        *points, newest = one.latest_points(WINDOW + 1)
        first = places[id(newest[0])] - WINDOW
        if first > 1:  # or no run is too old
            points = [p for p in points if places[id(p[0])] >= first or p[0].merged]
        if (past := past_of(newest, spelled(points), policy)).values:
            together[id(newest[0])][index] = newest[1], past
    yield from together.values()


def _since_step(series: Series, step: int, past: Past) -> int:
    """How many runs of the window, the newest too, have come since the point `step`."""
    if step == 0 and len(series.runs) <= WINDOW + 1:
        return 1 + len(past.points)
    later = set(map(id, series.runs[max(step, len(series.runs) - WINDOW - 1) :]))
    return 1 + sum(id(run) in later for run, _ in past.points)
