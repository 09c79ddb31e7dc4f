"""The stop rule and the limits of `run`: launch until each value is precise enough.

The first side is what is under test. Any others are references, measured beside it.
"""

import math
import time
from collections.abc import Callable

from steadybench.model.metrics import samples_needed
from steadybench.model.result import Result
from steadybench.runner.context import BASE
from steadybench.runner.sampling.paired_samples import PairedSamples, Series
from steadybench.runner.sampling.rivals import Rivals
from steadybench.runner.sampling.scheduler import MOST_ROUNDS, PATIENCE, USUAL_PAIRS, Limits
from steadybench.runner.sampling.side_group import SideGroup
from steadybench.runner.settings import Settings
from steadybench.stats.paired import FEWEST_PAIRS, FIRST_LOOK, estimate

_EXACT_LAUNCHES = 2  # valgrind's counts repeat exactly, unless the program itself does not
_MOST_QUICK_PAIRS = 100  # while they are quick, so that noisy pairs still give a useful ratio


def least_rounds(settings: Settings, paired: bool) -> int:
    return settings.iterations or (FIRST_LOOK if paired else settings.least_launches)


class Convergence:
    def __init__(
        self, group: SideGroup, settings: Settings, is_decided: Callable[[Result, Result], bool]
    ) -> None:
        """`is_decided` is asked about a case's first implementation, and another."""
        self._group, self._settings, self._paired = group, settings, len(group.sides) > 1
        self._least = least_rounds(settings, self._paired)
        self._rivals, self._is_decided = Rivals(group.samples.values()), is_decided
        self._started = time.monotonic()

    def limits(self, share: float, left: float) -> Limits:
        """Of a budget, `share` is this group's seconds and `left` the whole run's."""
        settings, cutoff = self._settings, math.inf if self._settings.iterations else left
        if settings.max_launches:
            return Limits(settings.max_launches, budget=share, least=self._least, cutoff=cutoff)
        most = MOST_ROUNDS if settings.budget else USUAL_PAIRS * self._paired
        metrics = (m for one in self._group.benchmarks.values() for m in one.interpretation.metrics)
        return Limits(
            most=max(most, settings.most_launches),
            most_if_quick=max([_MOST_QUICK_PAIRS * self._paired, *map(samples_needed, metrics)]),
            budget=share,
            least=self._least,
            cutoff=cutoff,
        )

    def can_stop(self, series: Series) -> bool:
        """A percentile of quick launches also waits for as many as it needs."""
        own = series.samples.sides.get(BASE)
        if own is None:
            return True
        if own.lacks_launches and own.seconds < PATIENCE:
            return False
        if not own.implementation:
            return self.has_converged(series.samples)
        # The first takes its turns for as long as any other does.
        is_first = own.implementation.is_first
        together = self._rivals.of_case(series.samples) if is_first else [series.samples]
        return all(self._can_stop_implementation(one) for one in together if one.has_value(BASE))

    def checked(self, samples: PairedSamples, result: Result) -> Result:
        return self._rivals.checked(samples, result)

    def _can_stop_implementation(self, samples: PairedSamples) -> bool:
        """Its author is waiting, so processes beyond the first few are started only while quick."""
        settings, launches = self._settings, len(samples.sides[BASE].values)
        if launches < (settings.iterations or FEWEST_PAIRS):
            return False
        wait = self._group.pool.seconds_to_start
        is_late = wait and time.monotonic() - self._started + wait > PATIENCE
        if is_late and launches >= FIRST_LOOK and not (settings.budget or self._paired):
            return True
        found, first = self._rivals.agreement(samples), self._rivals.first_of(samples)
        if found.failure or found.is_doubtful:
            return not found.is_doubtful
        base, new = first and first.result(BASE), samples.result(BASE)
        return self.has_converged(samples) and not (
            base and new and not self._is_decided(base, new)
        )

    def has_converged(self, samples: PairedSamples) -> bool:
        """By the standard error of its ratios to the references, or else of its own launches."""
        own, benchmark = samples.sides[BASE], samples.benchmark
        references = [side for side in samples.sides if side != BASE and samples.is_open(side)]
        is_exact = samples.is_counted and self._settings.count == "valgrind"
        least = self._settings.iterations or (_EXACT_LAUNCHES if is_exact else self._least)
        if min(map(samples.pairs, references), default=len(own.values)) < least:
            return False
        ratios = [samples.paired(side).log_ratios for side in references]
        if not ratios or min(map(len, ratios)) < 2:
            return own.has_converged(self._spread(samples))
        # The error of a bridge between two references stays in all later history.
        goal = self._settings.error_goal(benchmark) / math.sqrt(len(references))
        return all(estimate(each, 0.0).error <= goal for each in ratios)

    def _spread(self, samples: PairedSamples) -> float:
        """A trace is steady from night to night, so its own launches are most of its noise."""
        usual = self._settings.spread_of(samples.benchmark)
        if not samples.observer or samples.is_counted:
            return usual
        return min(usual, self._settings.error_goal(samples.benchmark) or usual)
