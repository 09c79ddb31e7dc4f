"""The limits of this process's control groups, v1 and v2, as containers and Slurm set them.

A limit on any group above ours holds for us too. A container sees only the lower part of the tree.
"""

import re
from pathlib import Path, PurePath
from typing import NamedTuple

from steadybench.machine.system import ROOT, number_in, text_in

# The files of a limit and of the use, in v2 and in v1. Past `memory.high` a group is slowed.
_MEMORY_FILES = (
    ("memory.max", "memory.current"),
    ("memory.high", "memory.current"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes"),
)


class Quota(NamedTuple):
    """A group that has used its share of a period is paused for the rest of it."""

    cpus: float
    period: float  # seconds
    folder: Path

    def paused_periods(self) -> int:
        """Since the group was made."""
        return _counters(self.folder / "cpu.stat").get("nr_throttled", 0)


def cpu_quotas(root: Path = ROOT) -> list[Quota]:
    found = []
    for folder in _groups("cpu", root):
        in_v1 = [text_in(folder / f"cpu.cfs_{name}_us") for name in ("quota", "period")]
        match text_in(folder / "cpu.max").split() or in_v1:
            case [share, period] if share.isdecimal() and period.isdecimal() and int(period):
                found.append(Quota(int(share) / int(period), int(period) / 1e6, folder))
    return found


def available_memory(root: Path = ROOT) -> int:
    """Bytes that can still be taken. The machine's own figure knows nothing of a group's limit."""
    import psutil

    rooms = [psutil.virtual_memory().available]
    for folder in _groups("memory", root):
        stat = _counters(folder / "memory.stat")
        # Cached files count as used, but give way. In v1 only the totals include lower groups.
        kinds = "active_file", "inactive_file"
        cached = sum(stat.get(f"total_{kind}", stat.get(kind, 0)) for kind in kinds)
        for limit, used in _MEMORY_FILES:
            if (most := number_in(folder / limit)) is not None:
                rooms.append(most - (number_in(folder / used) or 0) + cached)
    return max(min(rooms), 0)


def _groups(controller: str, root: Path) -> list[Path]:
    """The folders of our group and of those above it, as far as they are mounted."""
    entries = (line.split(":", 2) for line in text_in(root / "proc/self/cgroup").splitlines())
    own = {name: path for _, names, path in entries for name in names.split(",")}
    is_v1 = controller in own
    group = PurePath(own.get(controller if is_v1 else "", "/"))
    for line in reversed(text_in(root / "proc/self/mountinfo").splitlines()):
        before, _, after = line.partition(" - ")
        if not after.startswith("cgroup " if is_v1 else "cgroup2 "):
            continue
        top, place = map(_unescaped, before.split()[3:5])
        has_controller = not is_v1 or controller in after.split()[-1].split(",")
        if has_controller and group.is_relative_to(top) and ".." not in group.parts:
            below = group.relative_to(top)
            return [root / place.lstrip("/") / one for one in (below, *below.parents)]
    return []


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), field)


def _counters(file: Path) -> dict[str, int]:
    lines = (line.partition(" ") for line in text_in(file).splitlines())
    return {name: int(value) for name, _, value in lines if value.isdecimal()}
