"""What became of each move of a series: accepted, undone, or still open."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from steadybench.judge.changes.moves import Move
from steadybench.judge.changes.series import Series
from steadybench.judge.history.baseline import MatchPolicy
from steadybench.judge.verdict import exceeds
from steadybench.model.change import Acceptance
from steadybench.model.ranking import change_of
from steadybench.model.result import Key
from steadybench.stats.segments import Segment

# As history grows, the best place for a step may move by this many runs. It stays accepted.
_NEARBY = 2
# Its size may move too. Past this many times what was accepted, it is another change.
_MOST_GROWTH = 1.5
# A move is undone by a level that has under half of it left, and is within the threshold or this
# many deviations of the old one.
_BACK = 1.5


class ChangeState(NamedTuple):
    open: bool = False
    accepted: str | None = None
    remaining: float | None = None
    ended: int | None = None  # the first point back at the old level


class Acceptances:
    """Users' acceptances, by benchmark."""

    def __init__(self, acceptances: Iterable[Acceptance]) -> None:
        self._by_series: dict[tuple[str, Key], list[Acceptance]] = defaultdict(list)
        for acceptance in sorted(acceptances, key=lambda one: one.date, reverse=True):
            for key in acceptance.benchmarks:
                self._by_series[acceptance.name, key].append(acceptance)

    def on(self, series: Series) -> list[Acceptance]:
        keys = ((series.name, key) for key in series.all_keys)
        return [one for key in keys for one in self._by_series.get(key, ())]


def fresh_starts(series: Series, acceptances: list[Acceptance]) -> list[int]:
    """Creep that was accepted is measured anew from the run after the last one then known."""
    ends = {acceptance.until for acceptance in acceptances if acceptance.until}
    return [at + 1 for at, run in enumerate(series.runs) if run.date in ends] if ends else []


def _accepted(
    series: Series, move: Move, acceptances: list[Acceptance], threshold: float
) -> str | None:
    nearby = series.runs[max(move.start - _NEARBY, 0) : move.start + _NEARBY + 1]
    if move.ends:  # a range tells its steps apart, however near they are
        nearby = series.runs[move.ends[0] + 1 : move.ends[1] + 1]
    date, size = series.runs[move.start].date, change_of(move.before, move.after)
    for acceptance in acceptances:
        if (
            acceptance.until
            and date <= acceptance.until
            and (move.kind == "creep" or acceptance.at <= date)
        ):
            return acceptance.note
        if any(run.date == acceptance.at for run in nearby):
            agreed = acceptance.sizes.get(series.label)
            if size is None or agreed is None or _is_within(size, agreed, threshold):
                return acceptance.note
    return None


def _is_within(size: float, agreed: float, threshold: float) -> bool:
    return size * agreed > 0 and abs(size) <= _MOST_GROWTH * abs(agreed) + threshold


def _is_like_for_like(series: Series, move: Move, policy: MatchPolicy) -> bool:
    if move.kind == "creep" or move.seam:
        return not move.seam
    old, new = move.ends or (move.start - 1, move.start)
    machine = series.runs[new].machine_of(series.results[new])
    return policy.allows((series.runs[old], series.results[old]), machine, series.results[new])


def states_of(
    series: Series,
    parts: list[Segment],
    moves: list[Move],
    acceptances: list[Acceptance],
    threshold: float,
    policy: MatchPolicy,
) -> Iterator[ChangeState]:
    """A step at which something else began to be measured is never open.

    Such a step, or one that was accepted, moves the level that an earlier move has to return to.
    """
    notes = [_accepted(series, move, acceptances, threshold) for move in moves]
    alike = [_is_like_for_like(series, move, policy) for move in moves]
    levels = _levels(parts, moves)
    excusable = [at for at in range(len(moves)) if notes[at] is not None or not alike[at]]
    for at, move in enumerate(moves):
        if notes[at] is not None or not alike[at] or move.doubtful:
            yield ChangeState(accepted=notes[at])
            continue
        rose = move.after > move.before
        excused = [
            moves[later]
            for later in excusable
            if later > at
            and (not alike[later] or (moves[later].after > moves[later].before) == rose)
        ]
        yield _state(move, levels, excused, threshold)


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


def _state(move: Move, levels: list[_Level], excused: list[Move], threshold: float) -> ChangeState:
    target, now = move.before, move.after
    first = bisect_left(levels, (move.stop - (move.kind == "creep"),))
    factor, waiting = 1.0, excused[::-1]
    for start, level, noise in islice(levels, first, None):
        while waiting and waiting[-1].start <= start:
            passed = waiting.pop()
            factor *= passed.after / passed.before if passed.before else 1
        target, now = move.before * factor, level
        left = (now - target) / (move.after - move.before) / (factor or 1)
        near = not exceeds(target, now, threshold) or abs(now - target) < _BACK * noise
        if start > move.start and (left <= 0 or (left < 1 / 2 and near)):
            return ChangeState(ended=start)
    is_open = exceeds(target, now, threshold)
    return ChangeState(open=is_open, remaining=change_of(target, now) if is_open else None)
