"""The cases of benchmarks that share one serving program, which is restarted if it dies."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from steadybench.model.benchmark import Benchmark
from steadybench.model.result import Key, Result, result_of
from steadybench.model.units import conversion, lower_is_better
from steadybench.runner.process import Launcher
from steadybench.runner.serve import Answer, Case, Fault, ServeError, Server
from steadybench.runner.slices import Seat, Slices


class Offer(NamedTuple):
    """A case, as the benchmark that wants it reports it."""

    benchmark: Benchmark
    case: Case

    @property
    def label(self) -> str:
        if self.benchmark.interpretation.case is not None:
            return self.benchmark.name
        return (self.benchmark.interpretation.label or "{label}").replace(
            "{label}", self.case.label
        )

    @property
    def unit(self) -> str:
        wanted, printed = self.benchmark.interpretation.unit, self.case.unit
        return wanted if wanted and (not printed or conversion(printed, wanted)) else printed

    @property
    def factor(self) -> float:
        return self.benchmark.interpretation.scale * (conversion(self.case.unit, self.unit) or 1.0)

    def measured(self, slices: Slices) -> Result:
        value, mean = slices.value * self.factor, slices.mean
        if not math.isfinite(value):
            return self._result(status="failed", reason=f"its value is {value}")
        return self._result(value=value, mean=None if mean is None else mean * self.factor)

    def refused(self, answer: Answer) -> Result:
        if answer.error is not None:
            return self._result(status="failed", reason=answer.error or "an error with no text")
        return self._result(status="skipped", reason=answer.skip or "no reason given")

    def failed(self, fault: Fault) -> Result:
        return self._result(status="failed", **fault._asdict())

    def _result(self, **outcome: Any) -> Result:
        stated = (self.benchmark.interpretation.lower_is_better, self.case.lower_is_better)
        directions = (*stated, lower_is_better(self.unit), True)
        lower = next(direction for direction in directions if direction is not None)
        return result_of(
            self.benchmark, self.label, unit=self.unit, lower_is_better=lower, **outcome
        )


class Service:
    def __init__(self, benchmarks: Sequence[Benchmark], launcher: Launcher, timeout: float) -> None:
        self.benchmarks = benchmarks
        self._launcher, self._timeout = launcher, timeout
        self._server: Server | None = None
        self._fault: Fault | None = None  # of a start; trying again for each case would be slow
        self._indices: dict[str, int] = {}

    def start(self) -> None:
        """Returns at once, so that two programs can start side by side."""
        if self._fault or (self._server and self._server.alive):
            return
        self._indices = {}
        try:
            self._server = Server(self.benchmarks[0], self._launcher, self._timeout)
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
        cases, offers = self.ready().cases, []
        for benchmark in self.benchmarks:
            if benchmark.interpretation.case is None:
                every = (Offer(benchmark, case) for case in cases)
                offers += [
                    one
                    for one in every
                    if re.search(benchmark.interpretation.keep or "", one.label)
                ]
            else:
                index = self._indices.get(benchmark.interpretation.case)
                offers.append(
                    Offer(
                        benchmark,
                        Case(benchmark.interpretation.case) if index is None else cases[index],
                    )
                )
        return {(offer.benchmark.suite, offer.label): offer for offer in offers}

    def seat(self, offer: Offer) -> Seat:
        server = self.ready()
        if offer.case.label not in self._indices:
            raise ServeError(Fault(f"the program does not list the case {offer.case.label!r}"))
        return Seat(server, self._indices[offer.case.label])

    def failures(self, fault: Fault) -> list[Result]:
        """For a program that did not start."""
        return [result_of(one, status="failed", **fault._asdict()) for one in self.benchmarks]

    def release(self) -> None:
        if self._server:
            self._server.release()

    def close(self) -> None:
        if self._server:
            self._server.close()
