"""The moves of one series that pass its threshold: steps, confirmed or not, and creep."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from steadybench.judge.changes.series import Series, seams_of
from steadybench.judge.changes.unconfirmed import Unconfirmed
from steadybench.judge.verdict import exceeds
from steadybench.model.comparison import WINDOW
from steadybench.model.metrics import median
from steadybench.stats.creep import creep_of, is_slope
from steadybench.stats.noise import APART, ENOUGH_RUNS, relative_noise
from steadybench.stats.segments import Segment
from steadybench.stats.steps import FEWEST_RUNS

_LARGEST_STAIR = 3  # a jump of more thresholds than this is no part of a slope


class Move(NamedTuple):
    start: int  # the first point that shows it
    stop: int  # the point after the last one that it is measured on
    before: float
    after: float
    kind: Literal["step", "creep"] = "step"
    unconfirmed: bool = False
    doubtful: bool = False
    seam: bool = False  # no change: an upgrade, or the noise where a reference comes or goes
    ends: tuple[int, int] | None = None  # the points that it lies between, as a range has shown


def steps_of(series: Series, parts: list[Segment], threshold: float) -> list[Move]:
    if len(parts) == 1 and not series.ranges:
        return []
    steps, seams = list(_range_steps(series, threshold)), seams_of(series)
    for old, new in pairwise(parts):
        if series.is_in_range(new.start):
            continue
        before, after = _levels_of_step(series.values, old, new, threshold)
        if exceeds(before, after, threshold):
            step = Move(new.start, new.start, before, after)
            is_noise = any(_is_seam_noise(at, series, step) for at in seams)
            steps.append(step._replace(seam=is_noise or step.start in series.upgrades))
    return sorted(steps)


def _range_steps(series: Series, threshold: float) -> Iterator[Move]:
    for step in (step for one in series.ranges for step in one.steps):
        if exceeds(step.before, step.after, threshold):
            yield Move(
                step.start,
                step.start,
                step.before,
                step.after,
                unconfirmed=not step.is_sure,
                doubtful=not step.is_sure,
                ends=(step.last_before, step.first_after),
            )


def _levels_of_step(
    values: Sequence[float], old: Segment, new: Segment, threshold: float
) -> tuple[float, float]:
    """The levels before and after a step, from the few runs on each side of it.

    If those do not show it, the medians of both whole stretches are used. If a straight line fits
    the stretches as well, the levels are equal, since no one commit is to blame for a slope.
    """
    before = median(values[max(old.start, old.stop - ENOUGH_RUNS) : old.stop])
    after = median(values[new.start : min(new.stop, new.start + ENOUGH_RUNS)])
    if exceeds(before, after, threshold) and (after > before) == (new.level > old.level):
        return before, after
    is_gradual = is_slope(values[old.start : new.stop], [new.start - old.start])
    return (before, before) if is_gradual else (old.level, new.level)


def _is_seam_noise(seam: int, series: Series, step: Move) -> bool:
    if not seam - ENOUGH_RUNS <= step.start <= seam:
        return False
    noise = relative_noise(series.raw[max(seam - WINDOW, 0) : seam + WINDOW])
    return not exceeds(step.before, step.after, APART * noise)


def moves_of(
    series: Series,
    parts: list[Segment],
    steps: list[Move],
    unconfirmed: list[Unconfirmed],
    fresh_starts: list[int],
    threshold: float,
) -> list[Move]:
    """Oldest first. Creep is sought between the others, and anew from each of `fresh_starts`."""
    moves = list(steps)
    for start, before, after, doubtful in unconfirmed:
        if exceeds(before, after, threshold) and not series.is_in_range(start):
            moves.append(Move(start, start, before, after, "step", True, doubtful))
    starts = {0, len(series.values), *fresh_starts, *seams_of(series), *series.upgrades}

    creep_in = cache(partial(_creep, series, parts, threshold))

    def creeps(others: list[Move]) -> list[Move]:
        edges = pairwise(sorted(starts | {move.start for move in others}))
        return [move for stretch in edges if (move := creep_in(*stretch))]

    found = creeps(moves)
    for stairs, around in _staircases(series, moves, threshold):
        first, last = stairs[0].start, stairs[-1].start
        # One stair alone is a step, unless creep runs into it or on from it.
        beside = (one.start - ENOUGH_RUNS <= first <= one.stop for one in found)
        places = [stair.start - around.start for stair in stairs]
        if (len(stairs) > 1 or any(beside)) and is_slope(series.values[around], places):
            rest = [move for move in moves if move not in stairs]
            joined = creeps(rest)
            if any(one.start - ENOUGH_RUNS <= first <= last < one.stop for one in joined):
                moves, found = rest, joined
    return sorted([*moves, *found])


def _staircases(
    series: Series, steps: list[Move], threshold: float
) -> Iterator[tuple[list[Move], slice]]:
    """Successive small steps for the worse, which may be one slope, and the points around them."""
    values = series.values

    def is_stair(step: Move) -> bool:
        at = step.start
        if step.ends:  # its commits are known
            return False
        if (step.after > step.before) != series.lower_is_better or len(values) - at < FEWEST_RUNS:
            return False
        before, after = (
            median(values[max(at - FEWEST_RUNS, 0) : at]),
            median(values[at : at + FEWEST_RUNS]),
        )
        return not (step.seam or exceeds(before, after, _LARGEST_STAIR * threshold))

    edges = [0, *(step.start for step in steps), len(values)]
    for are_stairs, group in groupby(enumerate(steps), lambda pair: is_stair(pair[1])):
        places, stairs = zip(*group, strict=True)
        start = max(edges[places[0]], stairs[0].start - ENOUGH_RUNS)
        stop = min(edges[places[-1] + 2], stairs[-1].start + ENOUGH_RUNS)
        if are_stairs:
            yield list(stairs), slice(start, stop)


def _creep(
    series: Series, parts: list[Segment], threshold: float, start: int, stop: int
) -> Move | None:
    inner = [(p.start - start, p.stop - start) for p in parts if start < p.start < p.stop <= stop]
    creep = creep_of(series.values[start:stop], inner, threshold, rising=series.lower_is_better)
    return creep and Move(start + creep.start, stop, creep.before, creep.after, "creep")
