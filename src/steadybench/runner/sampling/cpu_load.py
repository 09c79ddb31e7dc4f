"""What kept the benchmarks from their CPUs while they were measured: others' work, or a quota."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from steadybench.machine.cgroup import cpu_quotas
from steadybench.machine.cpus import parse_cpus
from steadybench.machine.system import text_in
from steadybench.model.notes.measuring import Measuring

# Below this share, or over a shorter time, the kernel's tick counts cannot tell.
_CROWDED, _LEAST_SECONDS = 0.25, 2.0
_OFTEN_PAUSED = 0.1  # of a quota's periods; starting a few processes at once stays below


class QuotaWatch:
    """Measures from its creation. Sides share a quota, so one side's work may pause another."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._paused = {quota: quota.paused_periods() for quota in cpu_quotas()}

    def note(self) -> str | None:
        seconds = time.monotonic() - self._started
        for quota, before in self._paused.items() if seconds >= _LEAST_SECONDS else ():
            share = (quota.paused_periods() - before) * quota.period / seconds
            if share >= _OFTEN_PAUSED:
                return Measuring.OVER_QUOTA(cpus=quota.cpus, share=min(share, 1))
        return None


class CpuLoad:
    """Measures from its creation. Children count as ours once they have been waited for."""

    def __init__(self, cpus: Sequence[int]) -> None:
        self._cpus, self._quota = cpus, QuotaWatch()
        self._times, self._busy = os.times(), self._busy_seconds()

    def note(self) -> str | None:
        return self._quota.note() or self._crowding()

    def _crowding(self) -> str | None:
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
