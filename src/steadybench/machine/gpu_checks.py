"""`doctor`'s look at the GPUs: whether they can be opened, and whether they are quiet."""

import os
from collections.abc import Iterator
from pathlib import Path

from steadybench.machine.gpu import Gpu, GpuWatch, others_on
from steadybench.machine.nvidia import NvidiaGpu
from steadybench.machine.pci import AMD, INTEL, NVIDIA, Card, display_devices
from steadybench.machine.system import ROOT
from steadybench.model.hardware import Finding

_MODULES = {INTEL: ("i915", "xe"), NVIDIA: ("nvidia",), AMD: ("amdgpu",)}


def gpu_findings(root: Path = ROOT) -> list[Finding]:
    with GpuWatch(root=root) as watch:
        found = [finding for gpu in watch.gpus for finding in _condition(gpu)]
        watched = {gpu.address for gpu in watch.gpus}
    for card in display_devices(root):
        if card.vendor not in _MODULES:
            continue  # such as a server's management chip
        if obstacle := _obstacle(card, root):
            found.append(obstacle)
        elif card.address not in watched:
            detail = f"{card.name} at {card.address}: its state cannot be read"
            found.append(Finding(check="GPU", status="unknown", detail=detail))
    return found or [Finding(check="GPU", status="absent", detail="none found")]


def _obstacle(card: Card, root: Path) -> Finding | None:
    modules = _MODULES[card.vendor]
    nodes = [root / "dev/dri" / node.name for node in card.path.glob("drm/renderD*")]
    if card.driver not in modules:
        problem = f"its kernel driver is {card.driver or 'not loaded'}"
        remedy = f"install the driver, then `sudo modprobe {modules[-1]}`"
    elif card.vendor == NVIDIA or any(os.access(node, os.R_OK | os.W_OK) for node in nodes):
        return None
    elif any(node.exists() for node in nodes):
        problem = f"this user may not open /dev/dri/{nodes[0].name}"
        remedy = "`sudo usermod -aG render $USER`, then log in again"
    else:
        problem, remedy = "it has no file in /dev/dri", "give the container `--device /dev/dri`"
    detail = f"{card.name} at {card.address}: {problem}"
    return Finding(check="GPU", status="unusable", detail=detail, remedy=remedy)


def _condition(gpu: Gpu) -> Iterator[Finding]:
    state, others = gpu.state(), others_on(gpu)
    readings = {
        "MHz": state.clock_mhz,
        "MHz memory": state.memory_clock_mhz,
        "°C": state.temperature_c,
        "W": state.power_w,
    }
    title = f"{gpu.name} at {gpu.address}" if gpu.address else gpu.name
    known = [f"{value:g} {unit}" for unit, value in readings.items() if value is not None]
    yield Finding(check="GPU", status="ok", detail=", ".join([title, *known]))
    if others:
        yield Finding(
            check="GPU sharing",
            status="noisy",
            detail=f"{title} also computes for {others} other process(es)",
            remedy="nvidia-smi --query-compute-apps=pid,name --format=csv"
            if isinstance(gpu, NvidiaGpu)
            else "sudo fuser -v /dev/dri/renderD*",
        )
    elif others is None:
        detail = "its driver does not tell this user who else computes on it, or on which instance"
        yield Finding(check="GPU sharing", status="unknown", detail=detail)
    else:
        yield Finding(check="GPU sharing", status="ok", detail="no other process is seen on it")
    if state.throttle_reasons:
        yield Finding(
            check="GPU throttling",
            status="noisy",
            detail=f"{title}: {', '.join(state.throttle_reasons)}",
            remedy="check its cooling and power limit, or fix its clock below the limit",
        )
    if isinstance(gpu, NvidiaGpu) and gpu.is_persistent() is False:
        yield Finding(
            check="GPU persistence",
            status="noisy",
            detail=f"off for {title}: each launch may start the driver anew",
            remedy="sudo nvidia-smi --persistence-mode=1",
        )
