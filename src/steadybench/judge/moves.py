"""The moves of one series that pass its threshold: steps, creep, and its latest suspect."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from steadybench.judge.series import Series, seams_of
from steadybench.judge.suspects import Suspect
from steadybench.model.comparison import WINDOW
from steadybench.stats.creep import creep_of
from steadybench.stats.noise import ROUNDING, relative_noise
from steadybench.stats.segments import END_RUNS, Segment, levels_beside
from steadybench.stats.shift import APART

# A step is sharp if the runs beside it show this share of it. Otherwise it is part of a slope.
_SHARP = 0.75


class Move(NamedTuple):
    start: int  # the first point that shows it
    stop: int  # the point after the last one that it is measured on
    before: float
    after: float
    kind: Literal["step", "creep"] = "step"
    unconfirmed: bool = False
    doubtful: bool = False
    seam: bool = False  # no change: the machine's noise, where a reference comes or goes


def passes(before: float, after: float, threshold: float) -> bool:
    return abs(after / 2 - before / 2) > max(threshold - ROUNDING, ROUNDING) * abs(before) / 2


def steps_of(series: Series, parts: list[Segment], threshold: float) -> list[Move]:
    steps, seams = [], seams_of(series)
    for old, new in pairwise(parts):
        if new.level == old.level:
            continue
        before, after = levels_beside(series.values, old, new)
        sharp = (after - before) / (new.level - old.level) > _SHARP
        if sharp and not passes(before, after, threshold):
            before, after = old.level, new.level
        if passes(before, after, threshold):
            step = Move(new.start, new.start, before, after)
            steps.append(step._replace(seam=any(_explains(at, series, step) for at in seams)))
    return steps


def _explains(seam: int, series: Series, step: Move) -> bool:
    if not seam - END_RUNS <= step.start <= seam:
        return False
    noise = relative_noise(series.raw[max(seam - WINDOW, 0) : seam + WINDOW])
    return not passes(step.before, step.after, APART * noise)


def moves_of(
    series: Series,
    parts: list[Segment],
    steps: list[Move],
    suspect: Suspect | None,
    fresh_starts: list[int],
    threshold: float,
) -> list[Move]:
    """Oldest first. Creep is sought between the others, and anew from each of `fresh_starts`."""
    moves = list(steps)
    if suspect and passes(suspect.before, suspect.after, threshold):
        start, before, after, doubtful = suspect
        moves.append(Move(start, start, before, after, "step", True, doubtful))
    starts = *fresh_starts, *seams_of(series), *(move.start for move in moves)
    edges = sorted({0, len(series.values), *starts})
    creeps = (_creep(series, parts, *stretch, threshold) for stretch in pairwise(edges))
    return sorted([*moves, *(move for found in creeps for move in found)])


def _creep(
    series: Series, parts: list[Segment], start: int, stop: int, threshold: float
) -> Iterator[Move]:
    inner = [(p.start - start, p.stop - start) for p in parts if start < p.start < p.stop <= stop]
    creep = creep_of(series.values[start:stop], inner, threshold, rising=series.lower_is_better)
    if creep:
        yield Move(start + creep.start, stop, creep.before, creep.after, "creep")
