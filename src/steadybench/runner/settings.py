"""How benchmarks are launched."""

from typing import Literal

from msgspec import Struct

from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import DEFAULT_THRESHOLD

DEFAULT_LAUNCHES = 3
DEFAULT_TIMEOUT = 600.0


class Settings(Struct, frozen=True, kw_only=True):
    cpus: tuple[int, ...] = ()  # empty: not pinned
    timeout: float = DEFAULT_TIMEOUT  # for benchmarks that set none of their own
    iterations: int | None = None  # the least number of launches
    rounds: int = 5  # an unsettled result gets at most this many times the least
    max_launches: int | None = None  # in place of that
    spread: float = 0.02  # the scatter between three launches that counts as settled
    threshold: float = DEFAULT_THRESHOLD  # sides are measured finely enough to show this change
    budget: float | None = None  # seconds for a run, which unsettled results share
    exit_on_failure: bool = False
    count: Literal["hardware", "valgrind"] | None = None

    @property
    def least_launches(self) -> int:
        return self.iterations or DEFAULT_LAUNCHES

    @property
    def most_launches(self) -> int:
        return self.max_launches or self.least_launches * self.rounds

    def timeout_of(self, benchmark: Benchmark) -> float:
        return benchmark.launch.timeout or self.timeout
