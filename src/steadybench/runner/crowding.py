"""How much other processes used the benchmarks' CPUs while they were measured."""

import os
from collections.abc import Sequence
from pathlib import Path

# Below this share, or over a shorter time, the kernel's tick counts cannot tell.
_CROWDED, _LEAST_SECONDS = 0.25, 2.0
_BUSY_COLUMNS = (1, 2, 3, 8)  # of /proc/stat: user, nice, system, and stolen by a hypervisor


class Crowding:
    """Measures from its creation. Children count as ours once they have been waited for."""

    def __init__(self, cpus: Sequence[int], stat: Path = Path("/proc/stat")) -> None:
        self._names, self._stat = {f"cpu{cpu}" for cpu in cpus}, stat
        self._times, self._busy = os.times(), self._busy_seconds()

    def note(self) -> str | None:
        now = os.times()
        seconds, ours = now.elapsed - self._times.elapsed, sum(now[:4]) - sum(self._times[:4])
        if seconds < _LEAST_SECONDS or not self._names:
            return None
        share = (self._busy_seconds() - self._busy - ours) / seconds / len(self._names)
        if share < _CROWDED:
            return None
        return (
            f"other processes took {min(share, 1):.0%} of the benchmarks' CPUs, which can pass for "
            "a change; `steadybench ab` cancels such noise"
        )

    def _busy_seconds(self) -> float:
        lines = (line.split() for line in self._stat.read_text().splitlines())
        own = (words for words in lines if words and words[0] in self._names)
        ticks = sum(int(words[column]) for words in own for column in _BUSY_COLUMNS)
        return ticks / os.sysconf("SC_CLK_TCK")
