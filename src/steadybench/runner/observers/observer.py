"""What counts, traces and profiles share: launches apart from the timed ones, and their amounts."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from steadybench.model.amounts import Amounts
from steadybench.model.benchmark import Benchmark
from steadybench.model.profile import Sampled
from steadybench.model.result import Key, Result
from steadybench.runner.context import Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.oneshot import launching
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.sampling.scheduler import Limits, measure
from steadybench.runner.serving.case_report import CaseReport
from steadybench.runner.serving.program import ServedCase

Seen = TypeVar("Seen")


class Subject(NamedTuple):
    """What is observed on one side: a served case, or else whole launches of a program."""

    side: int
    benchmark: Benchmark
    case: ServedCase | None = None
    label: str = ""  # of the one case that a program which does not serve is told to run

    @property
    def key(self) -> Key:
        suite, name = self.benchmark.key
        return self.case.key if self.case else (suite, self.label or name)


class Observation(NamedTuple):
    subject: Subject
    amounts: Amounts = MappingProxyType({})  # of one iteration of a case, or of one launch
    error: LaunchError | None = None  # in their place
    report: CaseReport | None = None
    fields: Mapping[str, Any] = MappingProxyType({})  # of any result that is made of it
    is_blank: bool = False  # it never started what the observer watches
    varies: bool = False  # its calls were unlike each other, so one launch says little
    sampled: Sampled | None = None  # the call stacks behind the amounts


class Observer(Protocol):
    def round(
        self, sides: Sides, is_wanted: Callable[[Subject], bool], ahead: int
    ) -> Iterable[Observation]:
        """One of each wanted subject. The sides are prepared, and may be alive at once.

        `ahead` rounds are likely to be taken, this one included.
        """

    def close(self) -> None: ...


class MeasuringObserver(Observer, Protocol):
    """One whose totals are series, with verdicts of their own."""

    explains_time: bool  # its amounts bear on the timed results too

    def keys(self, subject: Subject) -> list[Key]:
        """Of the results that it gives."""

    def results(self, seen: Observation) -> list[Result]: ...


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


def run_once(
    benchmark: Benchmark, launcher: Launcher, timeout: float, watch: launching.Watch | None = None
) -> list[Result]:
    """Its output is read as in a timed launch, since a program may fail and still exit with 0."""
    results = launching.launch(benchmark, launcher, timeout, watch)
    failures = [result for result in results if result.status == "failed"]
    if failures or (results and all(result.status == "skipped" for result in results)):
        last = (failures or results)[-1]
        raise LaunchError(last.reason or last.status, last.status, output=last.output)
    return results
