"""Measuring one served case in blocks of two slices a side, until a new pair would gain more."""

import math
import statistics
import time
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from steadybench.model import metrics
from steadybench.runner.serving.pace import ENOUGH_CALLS, Pace
from steadybench.runner.serving.protocol import RENEW, VALUES, Slice
from steadybench.runner.serving.turns import Turns

_FEWEST = 3  # blocks, or pairs, that show a scatter
# A case's slices may take a multiple of its overhead, within these seconds. It grows with the pairs
# up to a limit, since the first few are worth more than their variance says: they show the noise.
_OF_OVERHEAD_A_PAIR, _OF_OVERHEAD, _CASE_SECONDS = 0.2, 4, (0.02, 1.0)
_REMEMBERED_PAIRS = 20  # the latest, since the machine's noise changes
# With no other side, the launches differ far more than the blocks: few of them are enough.
_ALONE_BLOCKS, _ALONE_SECONDS = (2, 6), 0.05
_SECONDS_FOR_CALLS = 0.3  # that `ENOUGH_CALLS` are worth
# A percentile gets this many times the timings that it needs, as far as these seconds allow.
_TAIL_FACTOR, _LEAST_TAIL, _TAIL_SECONDS = 4, 100, 2.0
_SINGLES_IN_A_TURN = 25  # where each is a request of its own, so that a turn stays short


class ProcessPair(NamedTuple):
    """What the blocks of two processes gave."""

    log_ratio: float
    noise: float  # the deviation of one block


class PairBudget(NamedTuple):
    """What decides how long one pair of processes is measured."""

    least_error: float  # of its log ratio; a smaller one would be of no use
    overhead: float  # the case's share of the seconds that another pair takes to get going
    pairs: int = 0  # taken earlier
    scatter: float = 0.0  # between them
    noise: float = 0.0  # within them

    def after(self, earlier: Sequence[ProcessPair]) -> "PairBudget":
        latest = earlier[-_REMEMBERED_PAIRS:]
        if len(latest) < _FEWEST:
            return self._replace(pairs=len(earlier))
        return self._replace(
            pairs=len(earlier),
            scatter=statistics.stdev(pair.log_ratio for pair in latest),
            noise=metrics.median([pair.noise for pair in latest]),
        )

    def is_enough(self, ratios: Sequence[float], spent: float) -> bool:
        """Whether to stop slicing and start a new pair: optimal allocation in two-stage sampling.

        Slices should have the same share of the time as their error has of the pairs' variance.
        """
        least, most = _CASE_SECONDS
        multiple = min(_OF_OVERHEAD_A_PAIR * max(self.pairs, 2), _OF_OVERHEAD)
        if spent > min(max(multiple * self.overhead, least), most):
            return True
        if len(ratios) < _FEWEST:
            return False
        error = (self.noise or statistics.stdev(ratios)) / math.sqrt(len(ratios))
        share = spent / (spent + self.overhead)
        return error <= max(self.least_error, self.scatter * math.sqrt(share))


LEAST_BUDGET = PairBudget(least_error=math.inf, overhead=0.0)


def take_blocks(turns: Turns, pace: Pace, budget: PairBudget) -> dict[int, list[Slice]]:
    """Each side's slices, taken as A B B A, so that no drift or going first favours a side.

    More sides go A B C A B C: mirrored, only the outer ones would have two slices in a row.
    """
    taken: dict[int, list[Slice]] = {side: [] for side in turns.sides}
    block = [*turns.sides, *(turns.sides[::-1] if len(turns.sides) == 2 else turns.sides)]
    started = time.perf_counter()
    for number in count(1):
        for side in block:
            taken[side].append(_warm_slice(turns, side, pace, pace.iterations))
        if _is_enough([*taken.values()], pace, budget, time.perf_counter() - started):
            break
        if pace.renew_every and number % pace.renew_every == 0:
            for side in reversed(turns.sides):
                turns.ask(side, max(pace.warmup_iterations, pace.iterations), RENEW)
    return taken


def _warm_slice(turns: Turns, side: int, pace: Pace, iterations: int, *words: str) -> Slice:
    if pace.warmup_iterations and side != turns.awake:
        turns.ask(side, pace.warmup_iterations)
    return turns.ask(side, iterations, *words)


def _is_enough(
    taken: Sequence[Sequence[Slice]], pace: Pace, budget: PairBudget, spent: float
) -> bool:
    blocks = len(taken[0]) // 2
    few_calls = 2 * blocks * pace.iterations < ENOUGH_CALLS and spent < _SECONDS_FOR_CALLS
    if few_calls and mean_of(taken[0], pace) is not None:  # only a mean would show a stall
        return False
    if len(taken) == 1:
        least, most = _ALONE_BLOCKS
        return blocks >= most or (blocks >= least and spent > _ALONE_SECONDS)
    # Blocks between two renewals share an offset, and are no more evidence than one.
    ratios = (_log_ratios(taken[0], other)[:: pace.renew_every or 1] for other in taken[1:])
    return blocks >= _FEWEST and all(not r or budget.is_enough(r, spent) for r in ratios)


def _log_ratios(base: Sequence[Slice], new: Sequence[Slice]) -> list[float]:
    """For each block. Empty without a logarithm."""
    if min(one.value for one in (*base, *new)) <= 0:
        return []
    logs = [math.log(b.value) - math.log(a.value) for a, b in zip(base, new, strict=True)]
    return [(first + second) / 2 for first, second in zip(logs[::2], logs[1::2], strict=True)]


def _middle_half(values: Sequence[float]) -> list[float]:
    quarter = (len(values) + 1) // 4
    return sorted(values)[quarter : len(values) - quarter]


def value_of(slices: Sequence[Slice]) -> float:
    return metrics.median([one.value for one in slices])


def mean_of(slices: Sequence[Slice], pace: Pace) -> float | None:
    """Of all iterations, if known. The median of one or two iterations is also their mean."""
    means = [one.value if one.mean is None and pace.iterations <= 2 else one.mean for one in slices]
    finite = [mean for mean in means if mean is not None and math.isfinite(mean)]
    return metrics.mean(finite) if len(finite) == len(slices) else None


def pair_of(base: Sequence[Slice], new: Sequence[Slice]) -> ProcessPair | None:
    """Its ratio is the interquartile mean of its blocks. None without a logarithm."""
    if not (ratios := _log_ratios(base, new)):
        return None
    return ProcessPair(statistics.fmean(_middle_half(ratios)), statistics.stdev(ratios))


def take_singles(turns: Turns, pace: Pace, needed: int) -> dict[int, list[float]]:
    """The timings of single iterations. A program that cannot list them is asked for one by one."""
    taken: dict[int, list[float]] = {side: [] for side in turns.sides}
    wanted, deadline = max(_TAIL_FACTOR * needed, _LEAST_TAIL), time.perf_counter() + _TAIL_SECONDS
    while True:
        for side, values in taken.items():
            if turns.all_take(VALUES):
                asked = _warm_slice(turns, side, pace, pace.iterations, VALUES)
                values += [value for value in asked.values if math.isfinite(value)] or [asked.value]
            else:
                calls = range(min(pace.iterations, _SINGLES_IN_A_TURN))
                values += (_warm_slice(turns, side, pace, 1).value for _ in calls)
        if min(map(len, taken.values())) >= wanted or time.perf_counter() >= deadline:
            return taken
