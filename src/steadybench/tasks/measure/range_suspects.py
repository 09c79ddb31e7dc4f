"""What is measured again at a commit of a range, so that no level rests on one measurement."""

import math
from collections.abc import Iterable

from steadybench.judge.changes.commit_ranges import least_error
from steadybench.judge.reference import reference_of
from steadybench.judge.verdict import exceeds, threshold_of
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.stats.noise import ROUNDING
from steadybench.stats.steps import STEP_ERRORS

_LOOKS_CHANGED = (
    2.0  # standard errors; within them, a noisy benchmark would be a suspect every time
)


class RangeSuspects:
    """Those that differ from the nearest earlier commit, or have no earlier one to agree with."""

    def __init__(self, earlier: Iterable[Run], threshold: float) -> None:
        oldest_first = sorted(earlier, key=lambda run: run.date)
        results = (result for run in oldest_first for result in run.results if _ratio(result))
        self._before = {(result.key, result.reference_line): result for result in results}
        self._threshold = threshold

    def __call__(self, run: Run) -> list[Result]:
        return [result for result in run.results if _ratio(result) and self._is_suspect(result)]

    def _is_suspect(self, result: Result) -> bool:
        threshold, error = threshold_of(result, self._threshold), result.reference_error or 0.0
        least, again = least_error(result), result.measurements
        # The error of two measurements' difference is twice that of their mean.
        if again and _errors_apart(min(again), max(again), threshold, 2 * error) > _LOOKS_CHANGED:
            return True
        if (old := self._before.get((result.key, result.reference_line))) is None:
            return not again
        error = math.hypot(error, least, old.reference_error or 0.0, least)
        apart = _errors_apart(_ratio(old), _ratio(result), threshold, error)
        return apart > _LOOKS_CHANGED and not (again and apart > STEP_ERRORS)


def _errors_apart(before: float, after: float, threshold: float, error: float) -> float:
    """0 within the threshold."""
    if min(before, after) <= 0 or not exceeds(before, after, threshold):
        return 0.0
    return abs(math.log(after / before)) / max(error, ROUNDING)


def _ratio(result: Result) -> float:
    """0 if it has none."""
    reference = reference_of(result)
    return max(result.value / reference, 0.0) if reference and result.value else 0.0
