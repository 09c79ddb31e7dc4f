"""What became of each move of a series: accepted, undone, or still open."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from steadybench.judge.baseline import Latitude
from steadybench.judge.moves import Move, passes
from steadybench.judge.series import Series
from steadybench.judge.wording import change_of
from steadybench.model.change import Acceptance
from steadybench.model.result import Key
from steadybench.stats.segments import Segment

# As history grows, the best place for a step may move by this many runs. It stays accepted.
_NEARBY = 2
# Its size may move too. Past this many times what was accepted, it is another change.
_MOST_GROWTH = 1.5
# A move is undone by a level that has under half of it left, and is within the threshold or this
# many deviations of the old one.
_BACK = 1.5


class Fate(NamedTuple):
    open: bool = False
    accepted: str | None = None
    remaining: float | None = None
    ended: int | None = None  # the first point back at the old level


class Words:
    """Users' acceptances, by benchmark."""

    def __init__(self, acceptances: Iterable[Acceptance]) -> None:
        self._by_series: dict[tuple[str, Key], list[Acceptance]] = defaultdict(list)
        for acceptance in sorted(acceptances, key=lambda one: one.date, reverse=True):
            for key in acceptance.benchmarks:
                self._by_series[acceptance.name, key].append(acceptance)

    def on(self, series: Series) -> list[Acceptance]:
        labels = (series.label, *series.results[-1].former_labels)
        keys = ((series.name, (series.suite, label)) for label in labels)
        return [one for key in keys for one in self._by_series.get(key, ())]


def fresh_starts(series: Series, words: list[Acceptance]) -> list[int]:
    """Creep that was accepted is measured anew from the run after the last one then known."""
    ends = {word.until for word in words if word.until}
    return [at + 1 for at, run in enumerate(series.runs) if run.date in ends] if ends else []


def _accepted(series: Series, move: Move, words: list[Acceptance], threshold: float) -> str | None:
    nearby = series.runs[max(move.start - _NEARBY, 0) : move.start + _NEARBY + 1]
    date, size = series.runs[move.start].date, change_of(move.before, move.after)
    for word in words:
        if word.until and date <= word.until and (move.kind == "creep" or word.at <= date):
            return word.note
        if any(run.date == word.at for run in nearby):
            agreed = word.sizes.get(series.label)
            if size is None or agreed is None or _is_within(size, agreed, threshold):
                return word.note
    return None


def _is_within(size: float, agreed: float, threshold: float) -> bool:
    return size * agreed > 0 and abs(size) <= _MOST_GROWTH * abs(agreed) + threshold


def _is_like_for_like(series: Series, move: Move, latitude: Latitude) -> bool:
    if move.kind == "creep" or move.seam:
        return not move.seam
    old, new = move.start - 1, move.start
    machine = series.runs[new].machine_of(series.results[new])
    return latitude.allows((series.runs[old], series.results[old]), machine, series.results[new])


def fates_of(
    series: Series,
    parts: list[Segment],
    moves: list[Move],
    words: list[Acceptance],
    threshold: float,
    latitude: Latitude,
) -> Iterator[Fate]:
    """A step at which something else began to be measured is never open.

    Such a step, or one that was accepted, moves the level that an earlier move has to return to.
    """
    notes = [_accepted(series, move, words, threshold) for move in moves]
    alike = [_is_like_for_like(series, move, latitude) for move in moves]
    levels = _levels(parts, moves)
    excusable = [at for at in range(len(moves)) if notes[at] is not None or not alike[at]]
    for at, move in enumerate(moves):
        if notes[at] is not None or not alike[at] or move.doubtful:
            yield Fate(accepted=notes[at])
            continue
        rose = move.after > move.before
        excused = [
            moves[later]
            for later in excusable
            if later > at
            and (not alike[later] or (moves[later].after > moves[later].before) == rose)
        ]
        yield _fate(move, levels, excused, threshold)


class _Level(NamedTuple):
    start: int
    level: float
    noise: float


def _levels(parts: list[Segment], moves: list[Move]) -> list[_Level]:
    """Each level that the series has had. Creep's is reached at the end of its stretch."""
    noise = parts[-1].noise
    late = [
        _Level(move.start if move.unconfirmed else move.stop - 1, move.after, noise)
        for move in moves
        if move.kind == "creep" or move.unconfirmed
    ]
    return sorted([*(_Level(part.start, part.level, part.noise) for part in parts), *late])


def _fate(move: Move, levels: list[_Level], excused: list[Move], threshold: float) -> Fate:
    target, now = move.before, move.after
    first = bisect_left(levels, (move.stop - (move.kind == "creep"),))
    factor, waiting = 1.0, excused[::-1]
    for start, level, noise in islice(levels, first, None):
        while waiting and waiting[-1].start <= start:
            passed = waiting.pop()
            factor *= passed.after / passed.before if passed.before else 1
        target, now = move.before * factor, level
        left = (now - target) / (move.after - move.before) / (factor or 1)
        near = not passes(target, now, threshold) or abs(now - target) < _BACK * noise
        if start > move.start and (left <= 0 or (left < 1 / 2 and near)):
            return Fate(ended=start)
    is_open = passes(target, now, threshold)
    return Fate(open=is_open, remaining=change_of(target, now) if is_open else None)
