"""How benchmarks are launched."""

from typing import Literal

from msgspec import Struct

from steadybench.model.benchmark import Benchmark
from steadybench.model.comparison import DEFAULT_THRESHOLD

DEFAULT_LAUNCHES = 3
DEFAULT_TIMEOUT = 600.0
# A ratio needs no smaller a standard error than this share of the threshold: five errors show it.
_ERROR_SHARE = 0.2


class Settings(Struct, frozen=True, kw_only=True):
    cpus: tuple[int, ...] = ()  # those of --cpus; empty: each launch's own `cores`
    timeout: float = DEFAULT_TIMEOUT  # for benchmarks that set none of their own
    iterations: int | None = None  # the least number of launches
    rounds: int = 5  # a result that has not converged gets at most this many times the least
    max_launches: int | None = None  # in place of that
    spread: float = 0.02  # the scatter between three launches that counts as converged
    threshold: float = DEFAULT_THRESHOLD  # sides are measured finely enough to show this change
    budget: float | None = None  # seconds for a run, shared by what has not converged
    check: bool = True  # served cases' results are compared, and lost work fails them
    exit_on_failure: bool = False
    count: Literal["hardware", "valgrind"] | None = None
    count_threshold: float | None = None  # of counts, where that is not `threshold`
    explain: bool = True  # what the causes of a change are found from is recorded too

    @property
    def least_launches(self) -> int:
        return self.iterations or DEFAULT_LAUNCHES

    @property
    def most_launches(self) -> int:
        return self.max_launches or self.least_launches * self.rounds

    def timeout_of(self, benchmark: Benchmark) -> float:
        return benchmark.launch.timeout or self.timeout

    def spread_of(self, benchmark: Benchmark) -> float:
        return benchmark.criteria.spread or self.spread

    def threshold_of(self, benchmark: Benchmark) -> float:
        own = benchmark.criteria.threshold
        return self.threshold if own is None else own

    def error_goal(self, benchmark: Benchmark) -> float:
        return _ERROR_SHARE * self.threshold_of(benchmark)
