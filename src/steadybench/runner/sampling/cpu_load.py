"""How much other processes used the benchmarks' CPUs while they were measured."""

import os
from collections.abc import Sequence
from pathlib import Path

from steadybench.machine.cpus import parse_cpus
from steadybench.machine.system import text_in
from steadybench.model.notes.measuring import Measuring

# Below this share, or over a shorter time, the kernel's tick counts cannot tell.
_CROWDED, _LEAST_SECONDS = 0.25, 2.0


class CpuLoad:
    """Measures from its creation. Children count as ours once they have been waited for."""

    def __init__(self, cpus: Sequence[int]) -> None:
        self._cpus = cpus
        self._times, self._busy = os.times(), self._busy_seconds()

    def note(self) -> str | None:
        now = os.times()
        seconds, ours = now.elapsed - self._times.elapsed, sum(now[:4]) - sum(self._times[:4])
        if seconds < _LEAST_SECONDS or not self._cpus:
            return None
        share = (self._busy_seconds() - self._busy - ours) / seconds / len(self._cpus)
        return Measuring.CROWDED(share=min(share, 1)) if share >= _CROWDED else None

    def _busy_seconds(self) -> float:
        import psutil

        each = zip(online_cpus(), psutil.cpu_times(percpu=True), strict=False)
        return sum(t.user + t.nice + t.system + t.steal for cpu, t in each if cpu in self._cpus)


def online_cpus() -> list[int]:
    return sorted(parse_cpus(text_in(Path("/sys/devices/system/cpu/online"))))
