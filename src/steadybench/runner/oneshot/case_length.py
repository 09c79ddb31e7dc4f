"""How briefly one case of a program may be launched, and still have the level of a long launch.

A launch that is too brief never gets warm. Its ratio is then precise, and wrong.
"""

import math
from collections.abc import Callable, Sequence

from steadybench.formats.case_flags import CaseFlags, Length
from steadybench.model.result import Result
from steadybench.model.units import conversion

# One side's results for the case, or nothing if any of them has no value.
Trial = Callable[[Length], Sequence[Result]]

_REPETITIONS = 4  # so that their median passes over a cold first one, or an interruption
# A launch has this many iterations, as far as these seconds allow.
_LEAST_ITERATIONS, _FOR_ITERATIONS = 12, 0.04
_LONG, _LONG_REPETITIONS = 0.06, 3  # the launch that a brief one is checked against
_LONGER = 4  # times: each step from one length to the next, and from a brief one to a long one
# A brief launch may be this much worse than a long one. It may be better by more, since it fits
# between two disturbances more often.
_COLD, _LUCKY = 0.03, 0.08
_TRIALS = 3  # that must all be off in one direction, which noise seldom is


def length_for(
    trials: Sequence[Trial], flags: CaseFlags, iteration: float, start_up: float
) -> Length | None:
    """There is a trial for each side. None means the program's own length."""
    seconds = max(flags.shortest, start_up, min(_LEAST_ITERATIONS * iteration, _FOR_ITERATIONS))
    while max(seconds, iteration) < flags.usual:
        brief = _length(seconds, _REPETITIONS, iteration)
        long = _length(max(_LONG, _LONGER * max(seconds, iteration)), _LONG_REPETITIONS, iteration)
        agree = [_agrees(trial, brief, long) for trial in trials]
        if None in agree:
            break
        if all(agree):
            return brief
        seconds = _LONGER * max(seconds, iteration)
    return None


def iteration_seconds(results: Sequence[Result]) -> float:
    """The longest that they show; 0 if none is a time."""
    return max((one.value or 0.0) * (conversion(one.unit, "s") or 0.0) for one in results)


def _length(seconds: float, repetitions: int, iteration: float) -> Length:
    fitting = seconds / iteration if iteration else repetitions
    return Length(seconds, max(min(repetitions, int(fitting)), 1))


def _agrees(trial: Trial, brief: Length, long: Length) -> bool | None:
    """Brief and long launches alternate, so that the machine's drift shows in both."""
    before, ways = trial(brief), None
    for _ in range(_TRIALS):
        steady, after = trial(long), trial(brief)
        if not (before and steady and after):
            return None
        found = {
            (one.key, way)
            for first, one, last in zip(before, steady, after, strict=False)
            if (way := _way_off(first, one)) and way == _way_off(last, one)
        }
        before, ways = after, found if ways is None else ways & found
        if not ways:
            return True
    return False


def _way_off(brief: Result, long: Result) -> int:
    """1 if the brief launch is the worse, -1 if it is the better, and 0 if they agree."""
    factor = conversion(brief.unit, long.unit) or 1.0
    if min(brief.value or 0.0, long.value or 0.0) <= 0:
        return 0
    worse = math.log(factor * (brief.value or 1.0) / (long.value or 1.0))
    worse *= 1 if long.lower_is_better else -1
    return (worse > _COLD) - (worse < -_LUCKY)
