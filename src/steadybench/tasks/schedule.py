"""Round after round for all that is undecided, so that an A/B's time goes where it is needed."""

import math
import time
from collections.abc import Sequence

from msgspec import structs

from steadybench.judge.paired import PairRule, is_settled
from steadybench.model.notes.measuring import Pairing
from steadybench.model.paired import Paired
from steadybench.model.progress import Progress
from steadybench.model.result import Key
from steadybench.model.text import counted
from steadybench.runner.health import Health
from steadybench.runner.lineup import Lineup
from steadybench.runner.meter import BASE, Meter
from steadybench.runner.score import Score


class Schedule:
    def __init__(
        self, lineups: Sequence[Lineup], rule: PairRule, least: int, progress: Progress
    ) -> None:
        self._lineups, self.rule, self._progress = lineups, rule, progress
        self._least = min(least, rule.max_pairs)
        # As each stood when it was settled. The base may go on, for the sake of other sides.
        self._settled: dict[tuple[Score, int], Paired] = {}

    def paired(self, score: Score, side: int) -> Paired:
        return self._settled.get((score, side)) or score.paired(side)

    def run(self, meter: Meter, budget: float | None) -> str:
        """Says why it stopped early, if it did."""
        deadline, health = time.monotonic() + (budget or math.inf), Health(meter, self._progress)
        # Every benchmark gets its first round whatever the budget, so that no failure goes unseen.
        self._progress.advance(0, len(self._lineups), "")
        for number, lineup in enumerate(self._lineups, 1):
            self._take(lineup, meter, health)
            self._progress.advance(number, len(self._lineups), f"first pair: {_title(lineup)}")
        total = sum(len(one.scores) * max(len(one.sides) - 1, 1) for one in self._lineups)
        self.rule = structs.replace(self.rule, benchmarks=total * self.rule.benchmarks)
        waiting, most = list(filter(self._is_undecided, self._lineups)), self.rule.max_pairs
        self._progress.advance(0, most, "")
        for pair in range(2, most + 1):
            for lineup in waiting:
                if time.monotonic() > deadline:
                    return Pairing.OUT_OF_TIME(pairs=counted(pair - 1, "pair"))
                self._take(lineup, meter, health)
            if not waiting:
                break
            waiting = list(filter(self._is_undecided, waiting))
            self._progress.advance(pair, most, f"{len(self._settled)} of {total} settled")
        return ""

    def _take(self, lineup: Lineup, meter: Meter, health: Health) -> None:
        def wanted(key: Key, side: int) -> bool:
            sides = lineup.sides.keys() - {BASE} if side == BASE else {side}
            return any((lineup.scores[key], each) not in self._settled for each in sides)

        for _ in lineup.take(wanted, meter, health):
            pass

    def _is_undecided(self, lineup: Lineup) -> bool:
        undecided = False
        for score in lineup.scores.values():
            for side in lineup.sides.keys() - {BASE}:
                if (score, side) in self._settled or not {BASE, side} & score.tallies.keys():
                    continue
                paired = score.paired(side)
                measured = [
                    len(s.samples) for s in (paired.base, paired.new) if s and s.value is not None
                ]
                if (len(measured) == 2 and min(measured) < self._least) or not is_settled(
                    paired, self.rule
                ):
                    undecided = True
                elif len(measured) != 1 or (paired.base and paired.new):  # else it may yet appear
                    self._settled[score, side] = paired
        return undecided


def _title(lineup: Lineup) -> str:
    first, *others = lineup.benchmarks
    return f"{first.name} and {len(others)} more" if others else first.name
