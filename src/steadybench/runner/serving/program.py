"""The cases of benchmarks that share one serving program, which is restarted if it dies."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.formats.interpret import interpreted
from steadybench.formats.reading import Reading
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import FormatError
from steadybench.model.notes.measuring import Serving
from steadybench.model.result import Key, Result
from steadybench.model.selection import selects
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.serving.protocol import Fault, Listed, Reply, ServeError, Server
from steadybench.runner.serving.turns import CaseHandle


class ServedCase(NamedTuple):
    """A case, as the benchmark that wants it reports it: a result for each of its metrics."""

    benchmark: Benchmark
    case: Listed

    @property
    def metrics(self) -> tuple[str, ...]:
        return self.benchmark.interpretation.metrics or ("median",)

    @property
    def blanks(self) -> list[Result]:
        """Its results before anything is known of them."""
        return self.refused(Reply(skip=""))

    @property
    def label(self) -> str:
        return self.blanks[0].label

    def result(self, reading: Reading) -> Result:
        case, whole = self.case, self.benchmark.interpretation.case is not None
        known = {} if reading.unit else {"unit": case.unit, "lower_is_better": case.lower_is_better}
        reading = structs.replace(
            reading,
            label=None if whole else case.label,
            parameters=case.parameters,
            sweep=case.sweep,
            metric=reading.metric if self.benchmark.interpretation.metrics else "",
            **known,
        )
        return interpreted(self.benchmark, reading, "its list of cases")

    def refused(self, reply: Reply) -> list[Result]:
        outcome = Reading(status="skipped", reason=reply.skip or "no reason given")
        if reply.error is not None:
            outcome = Reading(status="failed", reason=reply.error or "an error with no text")
        return [self.result(structs.replace(outcome, metric=metric)) for metric in self.metrics]

    def failed(self, fault: Fault) -> list[Result]:
        return [structs.replace(one, status="failed", **fault._asdict()) for one in self.blanks]


class ServingProgram:
    def __init__(self, benchmarks: Sequence[Benchmark], launcher: Launcher, timeout: float) -> None:
        self.benchmarks = benchmarks
        self._launcher, self._timeout = launcher, timeout
        self._server: Server | None = None
        self._fault: Fault | None = None  # of a start; trying again for each case would be slow
        self._indices: dict[str, int] = {}

    def start(self) -> None:
        """Returns at once, so that programs can start side by side."""
        if self._fault or (self._server and self._server.alive):
            return
        self._indices = {}
        try:
            self._server = Server(self.benchmarks[0].launch, self._launcher, self._timeout)
        except ServeError as error:
            self._fault = error.fault

    def ready(self) -> Server:
        self.start()
        if self._server and not self._fault:
            try:
                cases = self._server.cases
                self._indices = self._indices or {c.label: i for i, c in enumerate(cases)}
                return self._server
            except ServeError as error:
                self._fault = error.fault
        assert self._fault
        raise ServeError(self._fault)

    def offers(self) -> dict[Key, ServedCase]:
        cases, offers = self.ready().cases, {}
        for benchmark in self.benchmarks:
            how = benchmark.interpretation
            index = self._indices.get(how.case or "")
            named = Listed(how.case or "") if index is None else cases[index]
            for case in cases if how.case is None else [named]:
                try:
                    result = ServedCase(benchmark, case).blanks[0]
                except FormatError as error:
                    raise ServeError(Fault(str(error))) from None
                if selects(how.keep, result):
                    offers[result.key] = ServedCase(benchmark, case)
        return offers

    def handle(self, offer: ServedCase) -> CaseHandle:
        server = self.ready()
        if offer.case.label not in self._indices:
            raise ServeError(Fault(Serving.UNLISTED(label=offer.case.label)))
        return CaseHandle(server, self._indices[offer.case.label], offer.case.takes)

    @property
    def server(self) -> Server | None:
        return self._server if self._server and self._server.alive else None

    def release(self) -> None:
        if self._server:
            self._server.release()

    def close(self) -> None:
        if self._server:
            self._server.close()


def close_all(programs: Sequence[ServingProgram]) -> None:
    for program in programs:
        program.release()
    for program in programs:
        program.close()
