"""What counts, traces and profiles share: launches apart from the timed ones, and their amounts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from steadybench.model.amounts import Amounts
from steadybench.model.benchmark import Benchmark
from steadybench.model.profile import Sampled
from steadybench.model.result import Key, Result
from steadybench.runner.context import MeasureContext, Sides
from steadybench.runner.errors import LaunchError
from steadybench.runner.oneshot import launching
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.serving.case_report import CaseReport
from steadybench.runner.serving.each_case import each_case
from steadybench.runner.serving.pool import Pool
from steadybench.runner.serving.program import ServedCase, ServingProgram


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


def served_subjects(
    sides: Sides, is_wanted: Callable[[Subject], bool], context: MeasureContext, pool: Pool
) -> Iterator[tuple[Subject, ServingProgram]]:
    """Each wanted case on each side, with the live program that serves it."""
    for serving in each_case(
        sides, lambda case, side: is_wanted(Subject(side, case.benchmark, case)), context, pool
    ):
        for side, case in serving.cases.items():
            yield Subject(side, case.benchmark, case), serving.programs[side]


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
