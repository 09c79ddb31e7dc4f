"""Launching benchmarks again and again, until their results are settled or their time is up."""

import math
import time
from collections.abc import Iterator

from steadybench.model.benchmark import Benchmark
from steadybench.model.result import Key
from steadybench.runner.context import BASE, MeasureContext
from steadybench.runner.sampling.device_health import DeviceHealth
from steadybench.runner.sampling.paired_samples import PairedSamples
from steadybench.runner.sampling.side_group import SideGroup
from steadybench.runner.settings import Settings

# Launches on a throttled or shared GPU that are taken again. After these, they are marked.
RETAKES = 2
# Beside a reference, pairs go on until their ratio's error is this share of the threshold.
_PAIRS, _ERROR_SHARE = range(5, 21), 0.2
_QUICK_PAIRS, _QUICK_SECONDS = 100, 8.0  # quick pairs may be more, within these seconds
_MOST_WITH_BUDGET = 1000  # launches
_TAIL_SECONDS = 10.0  # that a percentile of launches may take beyond the usual number of them


def least_rounds(settings: Settings, paired: bool) -> int:
    return settings.iterations or (_PAIRS.start if paired else settings.least_launches)


class Sampler:
    """The first side is what is under test. Any others are references, measured beside it."""

    def __init__(
        self, lineup: SideGroup, context: MeasureContext, share: float, left: float
    ) -> None:
        """Of a budget, `share` is this lineup's seconds and `left` the whole run's."""
        self._lineup, self._context, self._settings = lineup, context, context.settings
        self._pending = {benchmark.key: benchmark for benchmark in lineup.sides[BASE]}
        self._own_end, self._end = time.monotonic() + share, time.monotonic() + left
        paired = len(lineup.sides) > 1
        self._least = least_rounds(self._settings, paired)
        self._most = max(self._settings.most_launches, _PAIRS[-1] * paired)
        if math.isfinite(share) and not self._settings.max_launches:
            self._most = max(self._most, _MOST_WITH_BUDGET)
        is_open = paired and not self._settings.max_launches
        self._quick_end = time.monotonic() + _QUICK_SECONDS * is_open

    def run(
        self, health: DeviceHealth
    ) -> Iterator[tuple[Benchmark, list[tuple[PairedSamples, bool]]]]:
        """Each benchmark as soon as it is through, with its scores and whether each is settled."""
        lineup = self._lineup
        while self._pending:
            lineup.pool.ahead = max(self._least - lineup.rounds, 2)
            for benchmark in lineup.take(self._is_wanted, self._context, health):
                if benchmark.interpretation.case is not None and benchmark.key in self._pending:
                    yield from self._if_through(benchmark.key)
            for owner in list(self._pending):
                yield from self._if_through(owner)

    def _if_through(
        self, owner: Key
    ) -> Iterator[tuple[Benchmark, list[tuple[PairedSamples, bool]]]]:
        own = {key: score for key, score in self._lineup.scores.items() if score.owner == owner}
        if not any(self._is_wanted(key, BASE) for key in own):
            scores = [(s, self._is_settled(s)) for s in own.values() if BASE in s.tallies]
            yield self._pending.pop(owner), scores

    def _is_wanted(self, key: Key, side: int) -> bool:
        lineup, score = self._lineup, self._lineup.scores[key]
        tally = score.tallies.get(BASE)
        if score.owner not in self._pending or (score.owner, BASE) in lineup.broken:
            return False
        if tally is None or tally.stopped:
            return tally is None and 0 < score.retakes >= lineup.rounds
        launches = self._count(score)
        if launches < self._least:
            in_time = self._settings.iterations or time.monotonic() < self._end
            return bool(in_time) and lineup.rounds < self._most + RETAKES + lineup.idle_rounds
        if time.monotonic() > self._own_end:
            return False
        if tally.lacks_launches and tally.seconds < _TAIL_SECONDS:
            return launches < (self._settings.max_launches or math.inf)
        tries = lineup.rounds - score.retakes - lineup.idle_rounds
        most = max(self._most, _QUICK_PAIRS * (time.monotonic() < self._quick_end))
        return max(launches, tries) < most and not self._is_settled(score)

    def _references(self, score: PairedSamples) -> list[int]:
        return [side for side in score.tallies if side != BASE and not score.is_stopped(side)]

    def _count(self, score: PairedSamples) -> int:
        launches = len(score.tallies[BASE].samples)
        return min(map(score.pairs, self._references(score)), default=launches)

    def _is_settled(self, score: PairedSamples) -> bool:
        benchmark, references = self._pending[score.owner], self._references(score)
        if self._count(score) < self._least:
            return False
        ratios = [score.paired(side).log_ratios for side in references]
        if not ratios or min(map(len, ratios)) < 2:
            spread = benchmark.criteria.spread or self._settings.spread
            return score.tallies[BASE].is_settled(spread)
        from steadybench.stats.paired import estimate  # with scipy, which only a reference needs

        # The error of a bridge between two references stays in all later history.
        goal = _ERROR_SHARE * self._context.threshold_of(benchmark) / math.sqrt(len(references))
        return all(estimate(own, 0.0).error <= goal for own in ratios)
