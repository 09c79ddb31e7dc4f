"""Untimed launches, made for the sake of a counter or a profiler that watches them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Generic, TypeVar

from steadybench.model.benchmark import Benchmark
from steadybench.model.result import Key
from steadybench.runner.errors import LaunchError
from steadybench.runner.oneshot import launching
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.sampling.scheduler import Limits, measure

Seen = TypeVar("Seen")


def observe(
    rounds: Iterator[Seen], limits: Limits, can_stop: Callable[[list[Seen]], bool] = lambda _: False
) -> list[Seen]:
    """What was seen in as many of the endless `rounds` as the scheduler takes."""
    sampler = _Observations(rounds)
    list(measure([sampler], can_stop, limits))
    return sampler.seen


class _Observations(Generic[Seen]):
    """A `Sampler` of one series."""

    benchmarks, has_spares = [("", "")], False

    def __init__(self, rounds: Iterator[Seen]) -> None:
        self._source, self.rounds, self.seen = rounds, 0, list[Seen]()

    def open_series(self, benchmark: Key) -> list[list[Seen]]:
        return [self.seen]

    def take_round(self, wanted: Collection[list[Seen]], ahead: int) -> Iterable[Key]:
        self.rounds += 1
        self.seen.append(next(self._source))
        return ()


def run_once(benchmark: Benchmark, launcher: Launcher, timeout: float) -> None:
    """Its output is read as in a timed launch, since a program may fail and still exit with 0."""
    results = launching.launch(benchmark, launcher, timeout)
    failures = [result for result in results if result.status == "failed"]
    if failures or (results and all(result.status == "skipped" for result in results)):
        last = (failures or results)[-1]
        raise LaunchError(last.reason or last.status, last.status, output=last.output)
