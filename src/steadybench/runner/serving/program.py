"""The cases of benchmarks that share one serving program, which is restarted if it dies."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.formats.interpret import interpreted
from steadybench.formats.reading import Reading
from steadybench.model.benchmark import Benchmark, Launch
from steadybench.model.errors import FormatError
from steadybench.model.notes.measuring import Serving
from steadybench.model.result import Key, Result
from steadybench.model.selection import selects
from steadybench.runner.errors import LaunchError
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.serving.listed_case import ListedCase
from steadybench.runner.serving.protocol import CaseHandle, Server


class ServedCase(NamedTuple):
    """A case, as the benchmark that wants it reports it: a result for each of its metrics."""

    benchmark: Benchmark
    listed: ListedCase

    @property
    def metrics(self) -> tuple[str, ...]:
        """Those that are timed."""
        return tuple(one or "median" for one in self.benchmark.interpretation.timed_metrics)

    @property
    def key(self) -> Key:
        return self.blank().key

    @property
    def blanks(self) -> list[Result]:
        return list(map(self.blank, self.metrics))

    def blank(self, metric: str = "") -> Result:
        """A result before anything is known of it; by default the first."""
        return self.result(Reading(status="skipped", metric=metric))

    def result(self, reading: Reading) -> Result:
        case, whole = self.listed, self.benchmark.interpretation.case is not None
        known = {} if reading.unit else {"unit": case.unit, "lower_is_better": case.lower_is_better}
        reading = structs.replace(
            reading,
            label=None if whole else case.label,
            parameters=case.parameters,
            sweep=case.sweep,
            former_labels=case.former_labels,
            metric=reading.metric if self.benchmark.interpretation.metrics else "",
            **known,
        )
        return interpreted(self.benchmark, reading, "its list of cases")


class ServingProgram:
    def __init__(
        self, benchmarks: Sequence[Benchmark], launch: Launch, launcher: Launcher, timeout: float
    ) -> None:
        self.benchmarks, self._launch = benchmarks, launch
        self._launcher, self._timeout = launcher, timeout
        self.server: Server | None = None  # the latest, which may have ended
        self._error: LaunchError | None = None  # of a start; trying again for each case is slow

    def start(self) -> None:
        """Returns at once, so that programs can start side by side."""
        if not self._error and not (self.server and self.server.is_alive):
            try:
                self.server = Server(self._launch, self._launcher, self._timeout)
            except LaunchError as error:
                self._error = error

    def cases(self) -> dict[Key, ServedCase]:
        """Those that its benchmarks want, by the key of their first result."""
        listed, cases = self.ready().cases, {}
        for benchmark in self.benchmarks:
            how = benchmark.interpretation
            labels = listed if how.case is None else [how.case]
            for own in (
                listed[label].listed if label in listed else ListedCase(label) for label in labels
            ):
                case = ServedCase(benchmark, own)
                try:
                    result = case.blank()
                except FormatError as error:
                    raise LaunchError(str(error)) from None
                if selects(how.keep, result):
                    cases[result.key] = case
        return cases

    def handle(self, case: ServedCase) -> CaseHandle:
        if handle := self.ready().cases.get(case.listed.label):
            return handle
        raise LaunchError(Serving.UNLISTED(label=case.listed.label))

    def close(self) -> None:
        close_all([self])

    def ready(self) -> Server:
        self.start()
        try:
            if self.server and not self._error and self.server.cases:
                return self.server
        except LaunchError as error:
            self._error = error
        assert self._error
        raise self._error


def close_all(programs: Collection[ServingProgram]) -> None:
    """All are told to exit before any is waited for, so that they do it side by side."""
    servers = [one.server for one in programs if one.server and one.server.is_alive]
    for server in servers:
        server.child.thaw()
        server.child.close_input()
    for server in servers:
        server.await_exit()
