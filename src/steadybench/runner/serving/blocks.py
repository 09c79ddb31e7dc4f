"""Measuring one served case in blocks of two slices a side, until a new pair would gain more."""

import math
import statistics
import time
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from steadybench.model import metrics
from steadybench.runner.serving.answers import Slice
from steadybench.runner.serving.pace import ENOUGH_CALLS, LONG_REQUEST, LONGEST_CASE, Pace
from steadybench.runner.serving.protocol import RENEW, VALUES
from steadybench.runner.serving.turns import Turns
from steadybench.stats.paired import FEWEST_PAIRS, FIRST_LOOK

_SHORTEST_CASE = 0.02  # seconds for which a pair may measure a case, however quickly it starts
# In a large suite a pair has this many blocks, as far as these seconds allow. More would gain less
# than another pair, since processes differ too.
_BRIEF_BLOCKS, _BRIEF_SECONDS = 8, 0.07
# With no other side, the launches differ far more than the blocks: few of them are enough.
_ALONE_BLOCKS = 2, 6
_FEWEST_CALLS = 6  # timed on each side, so that their median passes over a disturbance
_SECONDS_FOR_CALLS = 0.3  # that `ENOUGH_CALLS` are worth
# A percentile gets this many times the timings that it needs, as far as these seconds allow.
_TAIL_FACTOR, _LEAST_TAIL, _TAIL_SECONDS = 4, 100, 2.0
_SINGLES_IN_A_TURN = 25  # where each is a request of its own, so that a turn stays short


class PairBudget(NamedTuple):
    """What decides how long one pair of processes is measured."""

    least_error: float  # of its log ratio; a smaller one would be of no use
    overhead: float  # the case's share of the seconds that another pair takes to get going
    pairs: int  # taken earlier
    is_brief: bool = False

    def is_enough(self, ratios: Sequence[float], spent: float) -> bool:
        """Slices take as long as the overhead. That wastes at most half, wherever the noise lies.

        The first pairs get less, since no verdict is given without them.
        """
        allowed = self.overhead * min(max(self.pairs, 2) / FIRST_LOOK, 1)
        if self.is_brief:
            allowed = max(self.overhead / 2, _BRIEF_SECONDS * (len(ratios) < _BRIEF_BLOCKS))
        if spent > min(max(allowed, _SHORTEST_CASE), LONGEST_CASE):
            return True
        count = len(ratios)
        return count >= FEWEST_PAIRS and statistics.stdev(ratios) <= self.least_error * count**0.5


class Taken(NamedTuple):
    """What one side gave."""

    slices: list[Slice]
    mean: float | None  # of all its calls, if known


def take_blocks(turns: Turns, pace: Pace, budget: PairBudget) -> dict[int, Taken]:
    """Each side's slices, taken as A B B A, so that no drift or going first favours a side.

    More sides go A B C A B C: mirrored, only the outer ones would have two slices in a row.
    """
    timed: dict[int, list[Slice]] = {side: [] for side in turns.sides}
    untimed: dict[int, list[Slice]] = {side: [] for side in turns.sides}
    block = [*turns.sides, *(turns.sides[::-1] if len(turns.sides) == 2 else turns.sides)]
    turns.restart_timeouts(with_spare=pace.calls_to_stall > 0)
    started = time.perf_counter()
    for number in count(1):
        for side in block:
            if pace.warmup_iterations and side != turns.awake:
                untimed[side].append(_levelled(turns.ask(side, pace.warmup_iterations), pace))
            timed[side].append(_levelled(turns.ask(side, pace.iterations), pace))
        if _is_enough([*timed.values()], pace, budget, time.perf_counter() - started):
            break
        if pace.renew_every and number % pace.renew_every == 0:
            for side in reversed(turns.sides):
                turns.ask(side, pace.calls_after_renewal(side), RENEW)
    return {side: Taken(own, _mean_of_all(own, untimed[side], pace)) for side, own in timed.items()}


def _levelled(taken: Slice, pace: Pace) -> Slice:
    factor = pace.level_factor
    return taken._replace(value=taken.value * factor, mean=taken.mean and taken.mean * factor)


def _mean_of_all(timed: Sequence[Slice], untimed: Sequence[Slice], pace: Pace) -> float | None:
    """A stall that comes every so many calls could always fall among the untimed ones."""
    mean, other = mean_of(timed, pace.iterations), mean_of(untimed, pace.warmup_iterations)
    if mean is None or other is None or not pace.calls_to_stall:
        return mean
    weights = len(timed) * pace.iterations, len(untimed) * pace.warmup_iterations
    return statistics.fmean((mean, other), weights)


def _is_enough(
    taken: Sequence[Sequence[Slice]], pace: Pace, budget: PairBudget, spent: float
) -> bool:
    blocks = len(taken[0]) // 2
    calls = blocks * (2 * pace.iterations + pace.warmup_iterations)
    may_miss_stalls = calls < ENOUGH_CALLS and spent < _SECONDS_FOR_CALLS and not pace.is_brief
    few_calls = calls < pace.calls_to_stall or may_miss_stalls
    if few_calls and mean_of(taken[0], pace.iterations) is not None:  # only a mean shows a stall
        return False
    if len(taken) == 1:
        least, most = _ALONE_BLOCKS
        return blocks >= most or (blocks >= least and spent > LONG_REQUEST)
    # Blocks between two renewals share an offset, and are no more evidence than one.
    ratios = (_log_ratios(taken[0], other)[:: pace.renew_every or 1] for other in taken[1:])
    has_calls = pace.is_brief or 2 * blocks * pace.iterations >= _FEWEST_CALLS
    has_blocks = blocks >= FEWEST_PAIRS or (has_calls and spent > LONG_REQUEST)
    return has_blocks and all(not r or budget.is_enough(r, spent) for r in ratios)


def _log_ratios(base: Sequence[Slice], new: Sequence[Slice]) -> list[float]:
    """For each block. Empty without a logarithm."""
    if min(one.value for one in (*base, *new)) <= 0:
        return []
    logs = [math.log(b.value) - math.log(a.value) for a, b in zip(base, new, strict=True)]
    return [(first + second) / 2 for first, second in zip(logs[::2], logs[1::2], strict=True)]


def value_of(slices: Sequence[Slice]) -> float:
    return metrics.median([one.value for one in slices])


def mean_of(slices: Sequence[Slice], iterations: int) -> float | None:
    """Of all iterations, if known. The median of one or two iterations is also their mean."""
    means = [one.value if one.mean is None and iterations <= 2 else one.mean for one in slices]
    finite = [mean for mean in means if mean is not None and math.isfinite(mean)]
    return metrics.mean(finite) if finite and len(finite) == len(slices) else None


def log_ratio(base: Sequence[Slice], new: Sequence[Slice]) -> float | None:
    """The interquartile mean of the blocks' ratios. None without a logarithm."""
    ratios = sorted(_log_ratios(base, new))
    quarter = (len(ratios) + 1) // 4
    return statistics.fmean(ratios[quarter : len(ratios) - quarter]) if ratios else None


def take_singles(turns: Turns, pace: Pace, needed: int) -> dict[int, list[float]]:
    """The timings of single iterations. A program that cannot list them is asked for one by one."""
    taken: dict[int, list[float]] = {side: [] for side in turns.sides}
    wanted, deadline = max(_TAIL_FACTOR * needed, _LEAST_TAIL), time.perf_counter() + _TAIL_SECONDS
    while True:
        for side, values in taken.items():
            if turns.all_take(VALUES):
                asked = turns.warm_slice(side, pace.warmup_iterations, pace.iterations, VALUES)
                values += [value for value in asked.values if math.isfinite(value)] or [asked.value]
            else:
                calls = range(min(pace.iterations, _SINGLES_IN_A_TURN))
                values += (turns.warm_slice(side, pace.warmup_iterations, 1).value for _ in calls)
        if min(map(len, taken.values())) >= wanted or time.perf_counter() >= deadline:
            return {side: [v * pace.level_factor for v in own] for side, own in taken.items()}
