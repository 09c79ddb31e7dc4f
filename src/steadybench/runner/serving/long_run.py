"""One long run of a case on one side, which shows how it warms up and how rarely it stalls."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from steadybench.model.metrics import median
from steadybench.runner.serving.answers import Slice

MOST_ITERATIONS = 2**23  # for a program that ignores their number
# Seconds that it lasts once it has made so many calls. Slow calls get time to pass a thousand.
SHORTEST = 0.06
_SECONDS_FROM = {2500: SHORTEST, 1100: 1.25, 0: 2.5}
# Requests are doubled until they take this long, and halved from ten times that.
_REQUEST_SECONDS = 0.002
# A side is warm when so many requests in a row are this near to its final level, or within so many
# of their usual deviations from it.
_IN_A_ROW, _NEAR, _OF_NOISE = 3, 0.05, 5
_STALL_SHARE = 0.05  # of the time; less than that cannot decide a verdict
_STALLS_TO_MEET = 3
_CHEAP = 0.02  # seconds of calls that are granted without a second look at their need


class Asker(Protocol):
    def ask(self, side: int, iterations: int) -> Slice: ...


class Habits(NamedTuple):
    """What a side's long run showed. With the defaults, a case is steady from its first call."""

    cold_calls: int = 0  # that a new process makes before it is warm
    cold_seconds: float = 0.0
    cold_share: float = 0.0  # by which those are off its final level
    warm_values: tuple[float, float] = (-math.inf, math.inf)
    calls_to_stall: int = 0  # that a set-up must live for, to meet its rare slow calls
    call_seconds: float = 0.0  # on average, when warm


class _Request(NamedTuple):
    calls: int
    slice: Slice


def habits_of(
    turns: Asker, side: int, allowed: float, is_brief: bool = False, least: float = SHORTEST
) -> Habits:
    """`allowed` seconds can only make the long run shorter than usual, down to the `least`."""
    allowed = max(allowed, least)
    taken = _long_run(turns, side, allowed)
    earlier, latest = taken[-len(taken) // 3 :], taken[-_IN_A_ROW:]
    if abs(_share_off(earlier, latest)) > 1 / 2:  # it has only just changed its level
        taken += _long_run(turns, side, allowed)
    cold, warm_values = _cold_requests(taken)
    warm = taken[cold:]
    to_stall = _calls_to_stall(warm)
    cheap = int(_CHEAP * _calls(warm) / _seconds(warm))
    if is_brief:
        to_stall = min(to_stall, cheap)
    elif to_stall > cheap:  # the machine stalls too
        to_stall = min(to_stall, _calls_to_stall(_long_run(turns, side, allowed)))
    share = _share_off(taken[:cold], warm) if cold else 0.0
    start = _calls(taken[:cold]), _seconds(taken[:cold]), share, warm_values
    return Habits(*start, to_stall, _seconds(warm) / _calls(warm))


def warm_by(turns: Asker, side: int, habits: Habits) -> Habits:
    """Make the cold calls of a new process, unless it reaches its level before that.

    If they do not prove cold, the long run saw the machine change speed, and they are dropped.
    """
    if not habits.cold_calls:
        return habits
    (low, high), taken = habits.warm_values, list[_Request]()
    for request in _requests(turns, side):
        taken.append(request)
        early, late = taken[:-_IN_A_ROW], taken[-_IN_A_ROW:]
        is_warm = len(late) == _IN_A_ROW and all(low <= one.slice.value <= high for one in late)
        if is_warm or _calls(early) >= habits.cold_calls:
            break
    is_real = is_warm or _share_off(early, late) / (habits.cold_share or 1) > 1 / 2
    return habits if is_real else habits._replace(cold_calls=0, cold_seconds=0.0)


def _share_off(cold: Sequence[_Request], warm: Sequence[_Request]) -> float:
    early, late = (median([one.slice.value for one in own]) for own in (cold, warm))
    return (early - late) / (max(abs(early), abs(late)) or 1)


def _requests(turns: Asker, side: int) -> Iterator[_Request]:
    calls = 1
    while True:
        taken = turns.ask(side, calls)
        yield _Request(calls, taken)
        if taken.seconds < _REQUEST_SECONDS:
            calls = min(2 * calls, MOST_ITERATIONS)
        elif taken.seconds > 10 * _REQUEST_SECONDS:
            calls = max(calls // 2, 1)


def _long_run(turns: Asker, side: int, allowed: float) -> list[_Request]:
    """Its longest request does not count towards its time, since it may have been compiling."""
    taken, calls, seconds, longest = list[_Request](), 0, 0.0, 0.0
    for request in _requests(turns, side):
        taken.append(request)
        calls, seconds = calls + request.calls, seconds + request.slice.seconds
        longest = max(longest, request.slice.seconds)
        usual = min(length for least, length in _SECONDS_FROM.items() if calls >= least)
        if len(taken) >= _IN_A_ROW and seconds - longest >= min(usual, allowed):
            break
    return taken


def _cold_requests(taken: Sequence[_Request]) -> tuple[int, tuple[float, float]]:
    """How many come before it first holds its final level, and the values that count as that."""
    values = [one.slice.value for one in taken]
    last = values[-max(len(values) // 3, _IN_A_ROW) :]
    level, step = median(last), median([abs(b - a) for a, b in pairwise(last)])
    margin = max(_NEAR * abs(level), min(_OF_NOISE * step, abs(level) / 2))
    is_near = [abs(value - level) <= margin for value in values]
    first = next((at for at in range(len(values)) if all(is_near[at : at + _IN_A_ROW])), 0)
    return first, (level - margin, level + margin)


def _calls_to_stall(taken: Sequence[_Request]) -> int:
    """0 unless the calls' mean is well off their level. A request's level is its neighbours'."""
    values, excesses = [one.slice.value for one in taken], []
    for at, (calls, (value, mean, *_)) in enumerate(taken):
        level = median(values[max(at - _IN_A_ROW, 0) : at + _IN_A_ROW + 1])
        own = value if mean is None else mean
        is_known = min(level, own) > 0 and math.isfinite(own)
        excesses.append(calls * min(max(own / level, level / own) - 1, 1e9) if is_known else 0.0)
    total = _calls(taken)
    if sum(excesses) < _STALL_SHARE * total:
        return 0
    stalls = sum(excesses) ** 2 / sum(excess**2 for excess in excesses)  # Kish's effective number
    return min(math.ceil(_STALLS_TO_MEET * total / stalls), total)


def _calls(taken: Sequence[_Request]) -> int:
    return sum(one.calls for one in taken)


def _seconds(taken: Sequence[_Request]) -> float:
    return sum(one.slice.seconds for one in taken)
