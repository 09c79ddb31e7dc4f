"""One launch of a group of benchmarks, of any kind."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from msgspec import structs

from steadybench.machine.gpu import GpuWatch
from steadybench.model.benchmark import Benchmark
from steadybench.model.hardware import GpuState
from steadybench.model.result import Key, Result, result_of
from steadybench.runner import oneshot
from steadybench.runner.process import Launcher
from steadybench.runner.serve import ServeError
from steadybench.runner.service import Offer, Service
from steadybench.runner.settings import Settings
from steadybench.runner.slices import ALONE, Refusal, take_slices, warm_up

Wanted = Callable[[Key], bool]


class Reading(NamedTuple):
    """All the results of one launch or, from a serving program, the result of one case."""

    benchmark: Benchmark
    results: list[Result]


def process_of(benchmark: Benchmark) -> object:
    """Equal for benchmarks that one process can serve."""
    if (
        benchmark.interpretation.format != "serve"
        or benchmark.interpretation.case is None
        or verdict_in_advance(benchmark)
    ):
        return benchmark.key
    variables = (
        tuple(benchmark.launch.env.items()),
        tuple(benchmark.launch.prepend.items()),
        benchmark.launch.unset,
    )
    return (
        benchmark.launch.command,
        variables,
        benchmark.launch.cwd,
        benchmark.launch.prepare,
        benchmark.launch.timeout,
    )


def grouped(benchmarks: Iterable[Benchmark]) -> list[list[Benchmark]]:
    groups: dict[object, list[Benchmark]] = {}
    for benchmark in benchmarks:
        groups.setdefault(process_of(benchmark), []).append(benchmark)
    return list(groups.values())


def verdict_in_advance(benchmark: Benchmark) -> Result | None:
    if benchmark.proof.error is not None:
        return result_of(benchmark, status="failed", reason=benchmark.proof.error)
    if benchmark.proof.skip is not None:
        return result_of(benchmark, status="skipped", reason=benchmark.proof.skip)
    return None


class Meter:
    def __init__(self, launcher: Launcher, settings: Settings, watch: GpuWatch) -> None:
        self.launcher, self.settings, self.watch = launcher, settings, watch
        self.iterations: dict[Key, int] = {}  # of a slice; found once, and kept for every launch
        self._prepared: dict[object, Result | None] = {}

    def launch(self, group: Sequence[Benchmark], wanted: Wanted) -> Generator[Reading, None, None]:
        """Of a serving program, only the `wanted` cases are measured."""
        if obstacles := self.obstacles(group):
            yield from obstacles
        elif group[0].interpretation.format == "serve":
            with closing(self.service(group)) as service:
                yield from self._served(service, wanted)
        else:
            [benchmark] = group
            before, started = self.watch.read(benchmark, 0), time.perf_counter()
            results = oneshot.launch(benchmark, self.launcher, self.settings.timeout_of(benchmark))
            after = self.watch.read(benchmark, 0)
            state = before if before and before.disturbance else after
            yield Reading(benchmark, stamped(results, started, state))

    def obstacles(self, group: Sequence[Benchmark]) -> list[Reading]:
        """What stands in the way of launching, if anything. It runs the preparations, once."""
        first = group[0]
        if known := verdict_in_advance(first):
            return [Reading(first, [known])]
        if not first.launch.prepare:
            return []
        identity = (
            first.key,
            first.launch.prepare,
            first.launch.cwd,
            tuple(first.launch.env.items()),
        )
        if identity not in self._prepared:
            self._prepared[identity] = self._prepare(first)
        failed = self._prepared[identity]
        return [Reading(one, [structs.replace(failed, label=one.name)]) for one in group if failed]

    def service(self, group: Sequence[Benchmark]) -> Service:
        return Service(group, self.launcher, self.settings.timeout_of(group[0]))

    def _served(self, service: Service, wanted: Wanted) -> Iterator[Reading]:
        try:
            offers = service.offers()
        except ServeError as error:
            failures = service.failures(error.fault)
            yield from (Reading(b, [f]) for b, f in zip(service.benchmarks, failures, strict=True))
            return
        for key, offer in offers.items():
            if wanted(key):
                started = time.perf_counter()
                result = self._case(service, key, offer)
                state = self.watch.read(offer.benchmark, 1) if result.status == "ok" else None
                yield Reading(offer.benchmark, stamped([result], started, state))

    def _case(self, service: Service, key: Key, offer: Offer) -> Result:
        try:
            seats = [service.seat(offer)]
            self.iterations[key] = warm_up(seats, self.iterations.get(key))
            [slices] = take_slices(seats, self.iterations[key], ALONE)
        except ServeError as error:
            return offer.failed(error.fault)
        except Refusal as refusal:
            if refusal.answer.error is not None:
                service.close()  # an error may have spoilt its device context for the next case
            return offer.refused(refusal.answer)
        return offer.measured(slices)

    def _prepare(self, benchmark: Benchmark) -> Result | None:
        env, timeout = benchmark.launch.environment(), self.settings.timeout_of(benchmark)
        for command in benchmark.launch.prepare:
            finished = self.launcher.run(
                command, env=env, cwd=benchmark.launch.cwd, timeout=timeout
            )
            if finished.problem:
                reason = f"its preparation by {command[0]} failed: {finished.problem}"
                return oneshot.failure(benchmark, reason, finished)
        return None


def stamped(results: Sequence[Result], started: float, state: GpuState | None) -> list[Result]:
    """With the GPU's state, and each with its share of the time since `started`."""
    seconds = (time.perf_counter() - started) / max(len(results), 1)
    return [structs.replace(result, seconds=seconds, gpu=state) for result in results]
