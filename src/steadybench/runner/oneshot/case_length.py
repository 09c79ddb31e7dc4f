"""How briefly one case of a program may be launched, and still have the level of a long launch.

A launch that is too brief never gets warm. Its ratio is then precise, and wrong.
"""

import math
from collections.abc import Callable, Sequence

from steadybench.formats.case_flags import CaseFlags, Length
from steadybench.model.result import Key, Result
from steadybench.model.units import conversion

# One side's results for the case, or nothing if any of them has no value.
Trial = Callable[[Length], Sequence[Result]]

_REPETITIONS = 3  # so that their median passes over a cold first one, or an interruption
# A launch has this many iterations, as far as these seconds allow.
_LEAST_ITERATIONS, _FOR_ITERATIONS = 12, 0.04
_LONG = 0.04  # seconds of the one repetition that a brief launch is checked against
_LONGER = 3  # times: each step from one length to the next, and from a brief one to a long one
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
        brief = brief_length(seconds, iteration)
        long = Length(max(_LONG, _LONGER * max(seconds, iteration)), 1)
        answers = (_agrees(trial, brief, long) for trial in trials)
        agrees = next((answer for answer in answers if not answer), True)
        if agrees is not False:
            return brief if agrees else None
        seconds = _LONGER * max(seconds, iteration)
    return None


def iteration_seconds(results: Sequence[Result]) -> float:
    """The longest that they show; 0 if none is a time."""
    return max((one.value or 0.0) * (conversion(one.unit, "s") or 0.0) for one in results)


def brief_length(seconds: float, iteration: float) -> Length:
    fitting = seconds / iteration if iteration else _REPETITIONS
    return Length(seconds, max(min(_REPETITIONS, int(fitting)), 1))


def _agrees(trial: Trial, brief: Length, long: Length) -> bool | None:
    """None if a launch fails. The two kinds alternate, so that the machine's drift is in both."""
    ways: set[tuple[Key, int]] | None = None
    latest: dict[Length, Sequence[Result]] = {}
    for length in (brief, long) * _TRIALS + (brief,):
        latest[length] = trial(length)
        if not latest[length]:
            return None
        if len(latest) > 1:
            pairs = zip(latest[brief], latest[long], strict=False)
            found = {(one.key, way) for one, other in pairs if (way := _way_off(one, other))}
            if not (ways := found if ways is None else ways & found):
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
