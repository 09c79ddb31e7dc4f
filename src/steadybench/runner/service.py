"""The cases of benchmarks that share one serving program, which is restarted if it dies."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import structs

from steadybench.formats.interpret import interpreted
from steadybench.formats.reading import Reading
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import FormatError
from steadybench.model.notes.measuring import Serving
from steadybench.model.result import Key, Result
from steadybench.model.selection import selects
from steadybench.runner.process import Launcher
from steadybench.runner.serve import Fault, Listed, Reply, ServeError, Server
from steadybench.runner.slices import Seat


class Offer(NamedTuple):
    """A case, as the benchmark that wants it reports it."""

    benchmark: Benchmark
    case: Listed

    @property
    def label(self) -> str:
        return self.result(status="skipped").label

    def result(self, **outcome: Any) -> Result:
        case, whole = self.case, self.benchmark.interpretation.case is not None
        label = None if whole else case.label
        known = Reading(label=label, unit=case.unit, lower_is_better=case.lower_is_better)
        return interpreted(self.benchmark, structs.replace(known, **outcome), "its list of cases")

    def refused(self, answer: Reply) -> Result:
        if answer.error is not None:
            return self.result(status="failed", reason=answer.error or "an error with no text")
        return self.result(status="skipped", reason=answer.skip or "no reason given")

    def failed(self, fault: Fault) -> Result:
        return structs.replace(self.result(status="failed"), **fault._asdict())


class Service:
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

    def offers(self) -> dict[Key, Offer]:
        cases, offers = self.ready().cases, {}
        for benchmark in self.benchmarks:
            how = benchmark.interpretation
            index = self._indices.get(how.case or "")
            named = Listed(how.case or "") if index is None else cases[index]
            for case in cases if how.case is None else [named]:
                try:
                    result = Offer(benchmark, case).result(status="skipped")
                except FormatError as error:
                    raise ServeError(Fault(str(error))) from None
                if selects(how.keep, result):
                    offers[result.key] = Offer(benchmark, case)
        return offers

    def seat(self, offer: Offer) -> Seat:
        server = self.ready()
        if offer.case.label not in self._indices:
            raise ServeError(Fault(Serving.UNLISTED(label=offer.case.label)))
        return Seat(server, self._indices[offer.case.label])

    def release(self) -> None:
        if self._server:
            self._server.release()

    def close(self) -> None:
        if self._server:
            self._server.close()


def close_all(services: Sequence[Service]) -> None:
    for service in services:
        service.release()
    for service in services:
        service.close()
