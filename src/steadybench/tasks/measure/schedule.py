"""Round after round for all that is undecided, so that an A/B's time goes where it is needed."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.pairs.compare import PairRule, can_stop, judge_pairs
from steadybench.model.notes.measuring import Pairing
from steadybench.model.paired import Paired
from steadybench.model.progress import Progress
from steadybench.model.result import Key
from steadybench.model.text import counted
from steadybench.runner.context import BASE, MeasureContext
from steadybench.runner.sampling.device_health import DeviceHealth
from steadybench.runner.sampling.paired_samples import PairedSamples
from steadybench.runner.sampling.side_group import SideGroup
from steadybench.stats.paired import looks

_FEWEST_AHEAD = 4  # pairs that are started at once, if their programs start slowly
_ROUNDS_TO_APPEAR = 5  # for a result that only one side has given
_TOLD_AGAIN = 1.3  # progress is told whenever the pairs have grown this many times


class Limits(NamedTuple):
    least: int  # pairs, of each benchmark
    sure: int  # pairs that a benchmark may have whatever `patience` says
    patience: float  # seconds, after which it gets no more than those
    budget: float  # seconds, after which it gets no more than its first


class Schedule:
    def __init__(
        self, lineups: Sequence[SideGroup], rule: PairRule, limits: Limits, progress: Progress
    ) -> None:
        self._lineups, self.rule, self._limits, self._progress = lineups, rule, limits, progress
        # As each stood when it was settled. The base may go on, for the sake of other sides.
        self._settled: dict[tuple[PairedSamples, int], Paired] = {}
        self._round_seconds: dict[SideGroup, float] = {}
        self._started = time.monotonic()

    def paired(self, score: PairedSamples, side: int) -> Paired:
        return self._settled.get((score, side)) or score.paired(side)

    def run(self, context: MeasureContext) -> str:
        """Says why it stopped early, if it did."""
        self._started, health = time.monotonic(), DeviceHealth(context, self._progress)
        # Every benchmark gets its first round whatever the budget, so that no failure goes unseen.
        self._progress.advance(0, len(self._lineups), "")
        for number, lineup in enumerate(self._lineups, 1):
            self._take(lineup, context, health)
            self._progress.advance(number, len(self._lineups), f"first pair: {_title(lineup)}")
        total = sum(len(one.scores) * max(len(one.sides) - 1, 1) for one in self._lineups)
        self.rule = structs.replace(self.rule, benchmarks=total * self.rule.benchmarks)
        self._progress.advance(0, total, "")
        waiting, told = self._still_waiting(self._lineups, context), 1
        while waiting and self._spent < self._limits.budget:
            lineup = min(waiting, key=lambda one: one.rounds)
            self._take(lineup, context, health)
            while lineup.pool.has_spares and self._goes_on(lineup):
                self._take(lineup, context, health)
            if not self._still_waiting([lineup], context):
                waiting.remove(lineup)
            if (rounds := min((one.rounds for one in waiting), default=0)) >= _TOLD_AGAIN * told:
                told = rounds
                self._progress.advance(max(len(self._settled), 1), total, self._state(waiting))
        for lineup in waiting:
            lineup.close(context, self._progress)
        fewest = min((one.rounds - one.idle_rounds for one in waiting), default=0)
        return Pairing.OUT_OF_TIME(pairs=counted(fewest, "pair")) if waiting else ""

    @property
    def _spent(self) -> float:
        return time.monotonic() - self._started

    def _take(self, lineup: SideGroup, context: MeasureContext, health: DeviceHealth) -> None:
        def wanted(key: Key, side: int) -> bool:
            sides = lineup.sides.keys() - {BASE} if side == BASE else {side}
            return any((lineup.scores[key], each) not in self._settled for each in sides)

        if lineup.rounds:
            stops = (pairs - lineup.rounds for pairs in looks(self.rule.max_pairs))
            ahead = next(
                (n for n in stops if n >= _FEWEST_AHEAD), self.rule.max_pairs - lineup.rounds
            )
            affordable = (self._limits.budget - self._spent) / self._round_seconds[lineup]
            lineup.pool.ahead = max(int(min(ahead, affordable)), 1)
        started = time.monotonic()
        for _ in lineup.take(wanted, context, health):
            pass
        self._round_seconds.setdefault(lineup, time.monotonic() - started)

    def _still_waiting(
        self, lineups: Sequence[SideGroup], context: MeasureContext
    ) -> list[SideGroup]:
        waiting = [lineup for lineup in lineups if self._wants_more(lineup)]
        for lineup in lineups:
            if lineup not in waiting:
                lineup.close(context, self._progress)
        return waiting

    def _goes_on(self, lineup: SideGroup) -> bool:
        return self._wants_more(lineup) and self._spent < self._limits.budget

    def _wants_more(self, lineup: SideGroup) -> bool:
        undecided = [self._is_undecided(lineup, *contest) for contest in self._open(lineup)]
        in_time = self._spent < self._limits.patience
        most = self.rule.max_pairs if in_time else self._limits.sure
        return any(undecided) and lineup.rounds - lineup.idle_rounds < most

    def _open(self, lineup: SideGroup) -> Iterator[tuple[PairedSamples, int]]:
        for score in lineup.scores.values():
            for side in lineup.sides.keys() - {BASE}:
                if (score, side) not in self._settled and {BASE, side} & score.tallies.keys():
                    yield score, side

    def _is_undecided(self, lineup: SideGroup, score: PairedSamples, side: int) -> bool:
        if not (score.is_stopped(BASE) or score.is_stopped(side)):
            if not {BASE, side} <= score.tallies.keys():  # a later launch may have it on both
                return BASE in lineup.sides and lineup.rounds < _ROUNDS_TO_APPEAR
            pairs = score.pairs(side)
            if pairs < self._limits.least or pairs not in looks(self.rule.max_pairs):
                return True
        if not can_stop(paired := score.paired(side), self.rule):
            return True
        self._settled[score, side] = paired
        return False

    def _state(self, waiting: Sequence[SideGroup]) -> str:
        contests = (contest for lineup in waiting for contest in self._open(lineup))
        rows = [judge_pairs(score.paired(side), self.rule) for score, side in contests]
        pairs = counted(max((row.pairs or 0 for row in rows), default=0), "pair")
        coarsest = max((row.resolution or 0 for row in rows), default=0)
        reached = f", resolution {coarsest:.1%}" if 0 < coarsest < 1 else ""
        return f"{len(rows)} undecided after {pairs}{reached}"


def _title(lineup: SideGroup) -> str:
    first, *others = lineup.benchmarks
    return f"{first.name} and {len(others)} more" if others else first.name
