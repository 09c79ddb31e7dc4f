"""The points of a series that `run --ref A..B` measured, and the steps that they alone decide."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from steadybench.judge.changes.compact_history import (
    DISAGREEMENT,
    REFERENCE,
    REFERENCE_ERROR,
    VALUE,
)
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.stats.commit_steps import CommitStep, errors_among, steps_among
from steadybench.stats.noise import APART, ASSUMED_NOISE, ENOUGH_RUNS, LEAST_NOISE, STEADIER
from steadybench.stats.table import Floats


class RangeFit(NamedTuple):
    """Successive commits beside one line of references. Places count the series' points."""

    first: int
    last: int
    steps: list[CommitStep]  # with levels in the series' unit
    resolution: float  # the least step between two commits that would usually be seen

    def decides(self, start: int) -> bool:
        """Whether it has the say on a step that would begin there."""
        return self.first < start <= self.last

    def nearer_end(self, start: int) -> int:
        """The nearest place where a step can begin that it does not decide."""
        return min(self.first, self.last + 1, key=lambda at: abs(at - start))


def range_fits(
    runs: Sequence[Run], results: Sequence[Result], numbers: Floats, values: Sequence[float]
) -> Iterator[RangeFit]:
    """`values` are free of the machine's moves."""
    has_ratio = (numbers[:, REFERENCE] > 0) & (numbers[:, VALUE] > 0)
    places = [at for at, run in enumerate(runs) if run.in_range and has_ratio[at]]
    rows = [places[:1]]
    for earlier, later in pairwise(places):
        is_comparable = results[earlier].reference_line == results[later].reference_line
        if is_comparable and not _has_history_between(runs[earlier : later + 1]):
            rows[-1].append(later)
        else:
            rows.append([later])
    for row in (row for row in rows if len(row) > 1):
        logs = np.log([values[at] for at in row])
        yield _fit(row, logs, numbers[row], least_error(results[row[-1]]))


def least_error(result: Result) -> float:
    return LEAST_NOISE * (STEADIER if result.is_observed else 1.0)


def latest_of_each_commit(runs: Sequence[Run]) -> list[bool]:
    """Which points count. A commit that a range measures anew has only its latest value."""
    latest = {run.commit.hash: run for run in runs if run.in_range and run.commit}
    return [not (run.in_range and run.commit) or latest[run.commit.hash] is run for run in runs]


def _has_history_between(runs: Sequence[Run]) -> bool:
    """Whether ordinary runs of other commits are enough to place a step by themselves."""
    commits = [run.commit.hash if run.commit else run.id for run in runs]
    return len({*commits} - {commits[0], commits[-1]}) >= ENOUGH_RUNS


def _fit(places: Sequence[int], logs: Floats, numbers: Floats, least: float) -> RangeFit:
    repeated = ~np.isnan(numbers[:, DISAGREEMENT])
    # A single pair gives no error, and nor does a percentile.
    paired = np.nan_to_num(numbers[:, REFERENCE_ERROR], nan=ASSUMED_NOISE)
    own = np.fmax(paired, numbers[:, DISAGREEMENT] / numbers[:, VALUE])
    errors = errors_among(logs, own, repeated, least)
    steps = [
        CommitStep(places[at], places[old], places[new], math.exp(before), math.exp(after), is_sure)
        for at, old, new, before, after, is_sure in steps_among(logs, errors, repeated)
    ]
    resolution = math.expm1(min(APART * math.sqrt(2) * float(np.median(errors)), math.log(10)))
    return RangeFit(places[0], places[-1], steps, resolution)
