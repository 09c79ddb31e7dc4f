"""The one loop that takes rounds of launches, until a stop rule or a limit ends it.

A round is one launch of each side. Every command that measures hands in its own rule and limits.
"""

import math
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from steadybench.model.result import Key

Series = TypeVar("Series")  # whatever the stop rule is asked about
Seen = TypeVar("Seen")

USUAL_PAIRS = 20  # the default of `--max-pairs`
MOST_ROUNDS = 2000  # where only the clock would end them, so that a run's file stays small
# Seconds that a user hardly minds waiting, in which quick launches may exceed their usual number.
PATIENCE = 8.0


class Sampler(Protocol[Series]):
    """Sides that are launched together, and all that they have given so far."""

    rounds: int  # that have been begun

    @property
    def benchmarks(self) -> Iterable[Key]: ...

    @property
    def has_spares(self) -> bool:
        """Whether processes have been started for its next round, and hold memory."""

    @property
    def patience_left(self) -> float:
        """Seconds of its own, in which it too may exceed the usual number of rounds."""

    def open_series(self, benchmark: Key) -> list[Series]:
        """Those that another round could add to."""

    def take_round(self, wanted: Collection[Series], ahead: int) -> Iterable[Key]:
        """Yields each benchmark that has had its share before the round is over.

        `ahead` rounds are likely to be taken, this one included.
        """


class Limits(NamedTuple):
    """What ends the measuring if the stop rule does not. Seconds count from its start."""

    most: int  # rounds
    most_if_quick: int = 0  # more rounds, until `patience` runs out
    patience: float = PATIENCE
    budget: float = math.inf  # seconds after which no round is begun, but for the least
    least: int = 1  # rounds that the stop rule is sure to want
    cutoff: float = math.inf  # seconds after which not even those are begun

    def rounds_ahead(
        self, rounds: int, spent: float, round_seconds: float = 0.0, *, has_time: bool = False
    ) -> int:
        """How many more are likely after `rounds`; 0 if none is allowed.

        The first is taken whatever the time, so that no failure goes unseen.
        """
        if not rounds:
            return 1
        is_quick = has_time or spent < self.patience
        most = max(self.most, self.most_if_quick) if is_quick else self.most
        seconds = (self.cutoff if rounds < self.least else self.budget) - spent
        if rounds >= most or seconds <= 0:
            return 0
        likely = self.least - rounds if rounds < self.least else max(rounds // 2, 2)
        affordable = seconds / round_seconds if round_seconds else math.inf
        return math.ceil(min(likely, most - rounds, affordable))

    def seconds_left(self, rounds: int, spent: float, round_seconds: float, own: float) -> float:
        """At most, if rounds go on as long as the last. `own` is left of a sampler's patience."""
        quick = min((self.most_if_quick - rounds) * round_seconds, max(self.patience - spent, own))
        return max(min(max((self.most - rounds) * round_seconds, quick), self.budget - spent), 0.0)


class Turn(NamedTuple):
    sampler: int  # its place among the samplers that were handed in
    finished: list[Key]  # benchmarks that will get no more launches
    ends_round: bool = False
    is_last: bool = False  # of this sampler
    seconds_left: float = 0.0  # at most, for the samplers that have had a round


def measure(
    samplers: Sequence[Sampler[Series]], can_stop: Callable[[Series], bool], limits: Limits
) -> Iterator[Turn]:
    """Yields after each round, and whenever a benchmark is finished within one.

    The sampler with the fewest rounds goes next, so that time goes to all that is undecided.
    """
    started, seconds, latest = time.monotonic(), [0.0] * len(samplers), [0.0] * len(samplers)
    pending: dict[int, dict[Key, list[Series]]] = {
        number: {key: [] for key in sampler.benchmarks} for number, sampler in enumerate(samplers)
    }

    def rounds_ahead(number: int, round_seconds: float = 0.0) -> int:
        rounds, spent = samplers[number].rounds, time.monotonic() - started
        has_time = samplers[number].patience_left > latest[number]
        return limits.rounds_ahead(rounds, spent, round_seconds, has_time=has_time)

    def seconds_left(number: int) -> float:
        rounds, spent = samplers[number].rounds, time.monotonic() - started
        return limits.seconds_left(rounds, spent, latest[number], samplers[number].patience_left)

    def undecided(number: int, benchmark: Key) -> list[Series]:
        if not rounds_ahead(number):
            return []
        sampler = samplers[number]
        return [series for series in sampler.open_series(benchmark) if not can_stop(series)]

    while pending:
        number = min(pending, key=lambda n: (not samplers[n].has_spares, samplers[n].rounds))
        sampler, left, begun = samplers[number], pending[number], time.monotonic()
        round_seconds = seconds[number] / max(sampler.rounds, 1)
        if ahead := rounds_ahead(number, round_seconds):
            for key in sampler.take_round([one for own in left.values() for one in own], ahead):
                if key in left and not undecided(number, key):
                    del left[key]
                    yield Turn(number, [key])
        latest[number] = time.monotonic() - begun
        seconds[number] += latest[number]
        pending[number] = wanted = {key: own for key in left if (own := undecided(number, key))}
        if not wanted:
            del pending[number]
        yield Turn(
            number,
            [key for key in left if key not in wanted],
            ends_round=ahead > 0,
            is_last=not wanted,
            seconds_left=sum(map(seconds_left, pending)),
        )


def observe(
    rounds: Iterator[Seen], limits: Limits, can_stop: Callable[[list[Seen]], bool] = lambda _: False
) -> list[Seen]:
    """What was seen in as many of the endless `rounds` as the scheduler takes."""
    sampler = _Rounds(rounds)
    list(measure([sampler], can_stop, limits))
    return sampler.seen


class _Rounds(Generic[Seen]):
    """A `Sampler` of one series."""

    benchmarks, has_spares, patience_left = [("", "")], False, 0.0

    def __init__(self, rounds: Iterator[Seen]) -> None:
        self._source, self.rounds, self.seen = rounds, 0, list[Seen]()

    def open_series(self, benchmark: Key) -> list[list[Seen]]:
        return [self.seen]

    def take_round(self, wanted: Collection[list[Seen]], ahead: int) -> Iterable[Key]:
        self.rounds += 1
        self.seen.append(next(self._source))
        return ()
