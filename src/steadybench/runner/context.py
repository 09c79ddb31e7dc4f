"""What all the launches of one job share, and what each round of them gives."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.machine.gpu import GpuWatch
from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import Method
from steadybench.model.hardware import GpuState
from steadybench.model.result import Key, Result, result_of
from steadybench.runner.oneshot.preparations import Preparations
from steadybench.runner.process.launcher import Launcher
from steadybench.runner.serving.blocks import ProcessPair
from steadybench.runner.serving.pace import Pace
from steadybench.runner.serving.program import ServingProgram
from steadybench.runner.settings import Settings

BASE = 0  # the side that the others are set against
Group = Sequence[Benchmark]  # what one process measures
Sides = Mapping[int, Group]  # in the order in which they start
Wanted = Callable[[Key, int], bool]  # a result, on a side


class Round(NamedTuple):
    """What one launch, or one case of a serving program, gave on each side."""

    benchmark: Benchmark
    results: dict[int, list[Result]]
    method: Method = "alternate"
    # What the single turns add to the log of a side's value over the base's.
    corrections: Mapping[tuple[Key, int], float] = {}
    has_absolute_value: bool = True  # else the values serve only to be set against each other
    objection: str = ""  # a note, if the method proved unfair to the benchmark

    @property
    def flat(self) -> list[Result]:
        return [result for results in self.results.values() for result in results]


def planned_outcome(benchmark: Benchmark) -> Result | None:
    if benchmark.proof.error is not None:
        return result_of(benchmark, status="failed", reason=benchmark.proof.error)
    if benchmark.proof.skip is not None:
        return result_of(benchmark, status="skipped", reason=benchmark.proof.skip)
    return None


def serves(group: Group) -> bool:
    return group[0].interpretation.format == "serve"


class MeasureContext:
    def __init__(self, launcher: Launcher, settings: Settings, watch: GpuWatch) -> None:
        self.launcher, self.settings, self._watch = launcher, settings, watch
        self.preparations = Preparations(launcher, settings)
        # What earlier rounds have shown of each served case: its pace, and each side's pairs.
        self.paces: dict[Key, Pace] = {}
        self.pairs: dict[Key, dict[int, list[ProcessPair]]] = defaultdict(dict)

    def obstacle(self, benchmark: Benchmark) -> Result | None:
        """What stands in the way of launching, if anything. It runs the preparations, once."""
        return planned_outcome(benchmark) or self.preparations.failure(benchmark)

    def program(self, group: Group) -> ServingProgram:
        return ServingProgram(group, self.launcher, self.settings.timeout_of(group[0]))

    def threshold_of(self, benchmark: Benchmark) -> float:
        own = benchmark.criteria.threshold
        return self.settings.threshold if own is None else own

    def gpu_state(self, benchmark: Benchmark) -> GpuState | None:
        return self._watch.read(benchmark, self.launcher.alive)

    def free_gpu_memory(self) -> list[int]:
        return self._watch.free_memory()


def stamped(results: Sequence[Result], started: float, state: GpuState | None) -> list[Result]:
    """With the GPU's state, and each with its share of the time since `started`."""
    seconds = (time.perf_counter() - started) / max(len(results), 1)
    return [structs.replace(result, seconds=seconds, gpu=state) for result in results]
