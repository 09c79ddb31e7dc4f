"""What makes this machine's timings scatter, and the commands that would quiet it.

Nothing here changes a setting.
"""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from steadybench.machine.cgroup import cpu_quotas
from steadybench.machine.cpus import format_cpus, siblings
from steadybench.machine.system import ROOT, fields_in, number_in, text_in
from steadybench.model.hardware import Finding

_CPUS = "sys/devices/system/cpu"
_BUSY = 0.1  # of one CPU; an idle machine's daemons stay well below
_WATCH_SECONDS = 0.3
_IDLE_COLUMNS, _STEAL_COLUMN, _COLUMNS = (3, 4), 7, 8  # of /proc/stat; later ones repeat earlier


def noise_findings(cpus: Sequence[int], root: Path = ROOT) -> list[Finding]:
    before = text_in(root / "proc/stat")
    time.sleep(_WATCH_SECONDS)
    after = text_in(root / "proc/stat")
    return [
        governor(cpus, root),
        turbo(root),
        smt(cpus, root),
        load(cpus, before, after),
        quota(cpus, root),
        virtual_machine(root),
        power_supply(root),
    ]


def governor(cpus: Sequence[int], root: Path) -> Finding:
    files = {cpu: root / _CPUS / f"cpu{cpu}/cpufreq/scaling_governor" for cpu in cpus}
    governors = {cpu: name for cpu, file in files.items() if (name := text_in(file))}
    if not governors:
        return Finding(check="governor", status="unknown", detail="clocks are not managed here")
    varying = {cpu: name for cpu, name in governors.items() if name != "performance"}
    if not varying:
        return Finding(check="governor", status="ok", detail="performance")
    names = ", ".join(sorted(set(varying.values())))
    return Finding(
        check="governor",
        status="noisy",
        detail=f"{names} on CPU {format_cpus(varying)}: the clock follows the load",
        remedy=f"echo performance | sudo tee /{_CPUS}/cpu*/cpufreq/scaling_governor",
    )


def turbo(root: Path) -> Finding:
    for switch, off in (("intel_pstate/no_turbo", 1), ("cpufreq/boost", 0)):
        position = number_in(root / _CPUS / switch)
        if position == off:
            return Finding(check="turbo", status="ok", detail="off")
        if position is not None:
            return Finding(
                check="turbo",
                status="noisy",
                detail="on: the clock follows the temperature and the other cores' load",
                remedy=f"echo {off} | sudo tee /{_CPUS}/{switch}",
            )
    return Finding(check="turbo", status="unknown", detail="the kernel offers no switch")


def smt(cpus: Sequence[int], root: Path) -> Finding:
    if not any((root / _CPUS).glob("cpu*/topology/thread_siblings_list")):
        return Finding(check="SMT", status="unknown", detail="the kernel tells no topology")
    shared = [cpu for cpu in cpus if len(siblings(cpu, root)) > 1]
    if not shared:
        return Finding(check="SMT", status="ok", detail="each CPU is a core of its own")
    return Finding(
        check="SMT",
        status="noisy",
        detail=f"the core of CPU {format_cpus(shared)} also runs another hardware thread",
        remedy=f"echo off | sudo tee /{_CPUS}/smt/control",
    )


def load(cpus: Sequence[int], before: str, after: str) -> Finding:
    """From two readings of /proc/stat. Unlike the load average, they tell the CPUs apart."""
    old, new = _ticks(before), _ticks(after)
    busy, stolen = {}, 0.0
    for cpu in old.keys() & new.keys():
        ticks = [b - a for a, b in zip(old[cpu], new[cpu], strict=True)]
        if whole := sum(ticks):
            busy[cpu] = 1 - sum(ticks[column] for column in _IDLE_COLUMNS) / whole
            stolen = max(stolen, ticks[_STEAL_COLUMN] / whole if cpu in cpus else 0)
    if not busy:
        return Finding(check="load", status="unknown", detail="the kernel tells no CPU times")
    taken = [cpu for cpu in cpus if busy.get(cpu, 0) > _BUSY]
    elsewhere = sum(share for cpu, share in busy.items() if cpu not in cpus)
    if not taken and elsewhere < 1:
        return Finding(check="load", status="ok", detail="the CPUs are idle")
    detail = f"other work keeps {elsewhere:.1f} other CPUs busy, which share caches and memory"
    remedy = "ps -eo pcpu,psr,pid,comm --sort=-pcpu | head"
    if taken:
        detail = f"other work takes up to {max(map(busy.__getitem__, taken)):.0%} of CPU "
        detail += format_cpus(taken) + (f"; the hypervisor {stolen:.0%}" if stolen > _BUSY else "")
        idle = sorted(cpu for cpu in busy.keys() & os.sched_getaffinity(0) if busy[cpu] <= _BUSY)
        if len(idle) >= len(cpus):
            remedy = f"measure with `--cpus {format_cpus(idle[: len(cpus)])}`"
    return Finding(check="load", status="noisy", detail=detail, remedy=remedy)


def quota(cpus: Sequence[int], root: Path) -> Finding:
    shares = [one.cpus for one in cpu_quotas(root)]
    if not shares or min(shares) >= len(cpus):
        return Finding(check="CPU quota", status="ok", detail="none that benchmarks can reach")
    return Finding(
        check="CPU quota",
        status="noisy",
        detail=f"{min(shares):g} of {len(cpus)} CPUs: past it, benchmarks are paused",
        remedy="limit it by a set of CPUs, as with Docker's `--cpuset-cpus`, or lift the quota",
    )


def virtual_machine(root: Path) -> Finding:
    if "hypervisor" not in fields_in(root / "proc/cpuinfo").get("flags", "").split():
        return Finding(check="virtual machine", status="ok", detail="no hypervisor shows itself")
    return Finding(
        check="virtual machine",
        status="noisy",
        detail="yes: the host's clocks and its other guests cannot be seen from here",
        remedy="judge changes with `steadybench ab`, whose sides meet the same disturbances",
    )


def power_supply(root: Path) -> Finding:
    supplies = (root / "sys/class/power_supply").glob("BAT*/status")
    if "Discharging" not in map(text_in, supplies):
        return Finding(check="power", status="ok", detail="not on battery")
    return Finding(
        check="power", status="noisy", detail="on battery: clocks are held down", remedy="plug in"
    )


def _ticks(stat: str) -> dict[int, list[int]]:
    lines = (line.split() for line in stat.splitlines() if line[:3] == "cpu" and line[3].isdigit())
    return {int(name[3:]): list(map(int, columns[:_COLUMNS])) for name, *columns in lines}
