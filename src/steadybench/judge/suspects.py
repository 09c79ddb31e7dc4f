"""What the latest runs of each series show, before enough of them have made it a step."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from steadybench.judge.baseline import Latitude, Past, past_of
from steadybench.judge.series import Series
from steadybench.judge.shifts import shifts_and_streaks
from steadybench.model.comparison import WINDOW
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.stats.streaks import Stage, stages_of


class Suspect(NamedTuple):
    start: int  # the first point at the new level
    before: float
    after: float
    doubtful: bool = False  # one run, where the series has been before without staying


class _Trial(NamedTuple):
    place: int
    result: Result
    past: Past


def suspects_of(
    series: Sequence[Series],
    last_steps: Sequence[int],
    runs: Sequence[Run],
    threshold: float,
    latitude: Latitude,
    least_noise: float,
) -> dict[int, list[Suspect]]:
    """By index. A series' newest value is put to the very test that `compare` puts it to."""
    found = {}
    for trials in _trials(series, runs, latitude):
        judged = [(trial.result, trial.past) for trial in trials]
        starts = [_after_step(series[t.place], last_steps[t.place], t.past) for t in trials]
        tests = shifts_and_streaks(judged, starts, threshold, least_noise)
        for (index, result, past), (shift, length, level_runs) in zip(trials, tests, strict=True):
            own, values = series[index], [*past.values, result.value or 0.0]
            if length:
                level = median(values[-length - level_runs : -length])
                stages = stages_of(level, values[-length:], shift.noise * (shift.divisor or level))
            elif shift.changed or shift.blocked:
                stages = [Stage(1, shift.level, values[-1])]
            else:
                continue
            scale = own.values[-1] / values[-1] if own.raw and values[-1] else 1.0
            doubtful, tried = (
                not (length or shift.changed),
                [*(r for r, _ in past.points), own.runs[-1]],
            )
            found[index] = [
                Suspect(start, before * scale, after * scale, doubtful)
                for age, before, after in stages
                if (start := _place(own, tried[-age])) > last_steps[index]
            ]
    return found


def _trials(
    series: Sequence[Series], runs: Sequence[Run], latitude: Latitude
) -> Iterator[list[_Trial]]:
    """Those of one name and machine are judged together, as the results of one run are."""
    counts: Counter[tuple[str, str]] = Counter()
    places = {}
    for run in runs:
        line = run.name, "" if latitude.any_machine else run.machine
        counts[line] += 1
        places[id(run)] = counts[line]
    together = defaultdict(list)
    for index, one in enumerate(series):
        if len(one.values) > 1:
            *points, newest = one.latest_points(WINDOW + 1)
            first = places[id(newest[0])] - WINDOW
            recent = [point for point in points if places[id(point[0])] >= first or point[0].merged]
            if (past := past_of(newest, recent, latitude)).values:
                together[one.name, newest[0].machine].append(_Trial(index, newest[1], past))
    yield from together.values()


def _after_step(series: Series, step: int, past: Past) -> int:
    """How many of the past's values, and the newest, are from the point `step` on."""
    later = set(map(id, series.runs[max(step, len(series.runs) - WINDOW - 1) :]))
    return 1 + sum(id(run) in later for run, _ in past.points)


def _place(series: Series, run: Run) -> int:
    return next(at for at in reversed(range(len(series.runs))) if series.runs[at] is run)
