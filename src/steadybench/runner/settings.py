"""How benchmarks are launched."""

from typing import Literal

from msgspec import Struct

from steadybench.model.benchmark import Benchmark

DEFAULT_LAUNCHES = 3
DEFAULT_TIMEOUT = 600.0


class Settings(Struct, frozen=True, kw_only=True):
    cpus: tuple[int, ...] = ()  # empty: not pinned
    timeout: float = DEFAULT_TIMEOUT  # for benchmarks that set none of their own
    iterations: int | None = None  # the least number of launches
    rounds: int = 5  # an unsettled result gets at most this many times the least
    spread: float = 0.02  # the scatter between three launches that counts as settled
    exit_on_failure: bool = False
    count: Literal["hardware", "valgrind"] | None = None

    @property
    def least_launches(self) -> int:
        return self.iterations or DEFAULT_LAUNCHES

    @property
    def most_launches(self) -> int:
        return self.least_launches * self.rounds

    def timeout_of(self, benchmark: Benchmark) -> float:
        return benchmark.launch.timeout or self.timeout
