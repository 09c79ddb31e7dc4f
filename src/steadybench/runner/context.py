"""What all the launches of one job share, and what each round of them gives."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec import structs

from steadybench.machine.gpu import GpuWatch
from steadybench.model.benchmark import Benchmark, Launch
from steadybench.model.comparison import Method
from steadybench.model.hardware import GpuState
from steadybench.model.plan import Plan
from steadybench.model.progress import Progress
from steadybench.model.result import Key, Result, result_of
from steadybench.runner.gpu_use import GpuUse
from steadybench.runner.machine_lock import machine_lock
from steadybench.runner.oneshot.by_case import Cases
from steadybench.runner.oneshot.preparations import Preparations
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.serving.case_report import CaseReport
from steadybench.runner.serving.implementations import Implementations
from steadybench.runner.serving.pace import Pace
from steadybench.runner.serving.program import ServingProgram
from steadybench.runner.settings import Settings

BASE = 0  # the side that the others are set against
Sides = Mapping[int, Sequence[Benchmark]]  # what one process measures on each, in starting order
Wanted = Callable[[Key, int], bool]  # a result, on a side


class Round(NamedTuple):
    """What one launch, or one case of a serving program, gave on each side."""

    benchmark: Benchmark
    results: dict[int, list[Result]]
    method: Method = "alternate"
    # What pairing the single slices adds to the log of a side's value over the base's.
    corrections: Mapping[tuple[Key, int], float] = {}
    reports: Mapping[tuple[Key, int], CaseReport] = {}  # likewise by result and side
    objection: str = ""  # a note, if the method proved unfair to the benchmark

    @property
    def flat(self) -> list[Result]:
        return [result for results in self.results.values() for result in results]

    @property
    def failure(self) -> Result | None:
        return next((result for result in self.flat if result.status == "failed"), None)


def planned_outcome(benchmark: Benchmark) -> Result | None:
    """The failure or skip that planning has given it, in which case it is never launched."""
    if benchmark.proof.error is not None:
        return result_of(benchmark, status="failed", reason=benchmark.proof.error)
    if benchmark.proof.skip is not None:
        return result_of(benchmark, status="skipped", reason=benchmark.proof.skip)
    return None


class MeasureContext:
    def __init__(
        self, launcher: Launcher, settings: Settings, gpus: GpuWatch, progress: Progress
    ) -> None:
        self.launcher, self.settings, self.gpus, self.progress = launcher, settings, gpus, progress
        self.gpu_use = GpuUse(gpus, launcher)
        self.preparations = Preparations(launcher, settings)
        self.paces: dict[Key, Pace] = {}  # of each served case, from its first round
        self.pairs = Counter[Key]()  # that have measured each served case
        self.implementations = Implementations()
        self.cases: dict[Key, Cases] = {}  # of each program that is launched case by case
        self._scratch: dict[str, TemporaryDirectory[str]] = {}

    def obstacle(self, benchmark: Benchmark) -> Result | None:
        """What stands in the way of launching, if anything. It runs the preparations, once."""
        return planned_outcome(benchmark) or self.preparations.failure(benchmark)

    def program(
        self, benchmarks: Sequence[Benchmark], launch: Launch | None = None
    ) -> ServingProgram:
        """`launch` is how an observer has it started, in place of the benchmarks' own way."""
        timeout = self.settings.timeout_of(benchmarks[0])
        launch, scratch = launch or benchmarks[0].launch, self._scratch_of(benchmarks[0].launch)
        launch = structs.replace(launch, env=launch.env | {"STEADYBENCH_SCRATCH": scratch})
        return ServingProgram(benchmarks, launch, self.launcher, timeout)

    def _scratch_of(self, launch: Launch) -> str:
        """Where a serving program may leave things for later processes that are launched alike."""
        if (key := repr(launch)) not in self._scratch:
            self._scratch[key] = TemporaryDirectory("", "steadybench-", ignore_cleanup_errors=True)
        return self._scratch[key].name

    def close(self) -> None:
        self.preparations.close()
        for folder in self._scratch.values():
            folder.cleanup()

    def gpu_state(self, benchmark: Benchmark) -> GpuState | None:
        return self.gpu_use.state(benchmark)

    def stamped(self, taken: Round, started: float, before: GpuState | None = None) -> Round:
        """Each result gets its share of the time since `started`, and its GPU's name and state."""
        sides = self.gpu_use.stamped(taken.benchmark, taken.results, before)
        seconds = time.perf_counter() - started
        results = {
            side: [structs.replace(one, seconds=seconds / len(own)) for one in own]
            for side, own in sides.items()
        }
        return taken._replace(results=results)


@contextmanager
def measuring(plan: Plan, settings: Settings, progress: Progress) -> Iterator[MeasureContext]:
    """Holds the machine, and ends every child afterwards."""
    with (
        machine_lock(progress),
        Launcher(settings.cpus) as launcher,
        GpuWatch(plan.devices) as gpus,
        closing(MeasureContext(launcher, settings, gpus, progress)) as context,
    ):
        yield context
