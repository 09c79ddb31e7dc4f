"""What one side's launches have shown beside a result's value."""

from collections.abc import Sequence

from msgspec import structs

from steadybench.model.amounts import DEVICE_TIME, Amount, Amounts, gathered
from steadybench.model.benchmark import Benchmark
from steadybench.model.method_settings import CLOCK
from steadybench.model.metrics import median
from steadybench.model.notes.observing import Explaining
from steadybench.model.result import Result
from steadybench.model.units import conversion
from steadybench.runner.oneshot.launching import is_timed

# Launches whose amounts are kept. Of the timed ones' memory and start, only large changes are told.
_MOST_TIMED, _MOST_OBSERVED = 10, 50


class SideAmounts:
    def __init__(self) -> None:
        self._timed: list[Amounts] = []
        self._observed: list[Amounts] = []  # by the one observer that bears on this result
        self.notes: dict[str, None] = {}

    def add_timed(self, amounts: Sequence[Amount]) -> None:
        if amounts and len(self._timed) < _MOST_TIMED:
            self._timed.append({one.item: one.values[0] for one in amounts})

    def add_observed(self, amounts: Amounts) -> None:
        if len(self._observed) < _MOST_OBSERVED:
            self._observed.append(amounts)

    def applied_to(self, result: Result, benchmark: Benchmark) -> Result:
        if result.status != "ok":
            return result
        busy = self._device_time(result, benchmark)
        idle = [Explaining.IDLE()] * (0 < 2 * busy < (result.value or 0.0))
        return structs.replace(
            result,
            device_time=busy if busy and benchmark.serves else result.device_time,
            amounts=(*gathered(self._observed), *gathered(self._timed)),
            notes=(*result.notes, *self.notes, *idle),
        )

    def _device_time(self, result: Result, benchmark: Benchmark) -> float:
        """In the result's unit. 0 unless the value is the host's time for just what was traced."""
        busy = [one[DEVICE_TIME] for one in self._observed if one.get(DEVICE_TIME)]
        is_hosts = not result.is_observed and result.settings.get(CLOCK) != "device"
        if not (busy and is_hosts and (benchmark.serves or is_timed(benchmark))):
            return 0.0
        return median(busy) * (conversion("ns", result.unit) or 0.0)
