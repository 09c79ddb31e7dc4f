"""Which GPUs a process has opened, from /proc alone: no driver is touched."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from steadybench.machine.system import fields_in

NVIDIA_FILE = re.compile(r"nvidia[0-9]+")
_ENGINES = ("drm-engine-", "drm-cycles-")  # lines of a client's fdinfo that count its work


def has_nvidia_files(root: Path) -> bool:
    return any(root.glob("dev/nvidia[0-9]*"))


def has_gpu_files(root: Path) -> bool:
    return has_nvidia_files(root) or any(root.glob("dev/dri/renderD*"))


def opened_by(pid: int, root: Path) -> Counter[str]:
    """How often it has each open: by PCI address where the driver tells it, else by file name."""
    process, devices, opened = root / "proc" / str(pid), root / "dev", Counter[str]()
    with suppress(OSError):  # it has ended, or is another user's
        for descriptor in list((process / "fd").iterdir()):
            with suppress(OSError):
                file = descriptor.readlink()
                if file.parent == devices and NVIDIA_FILE.fullmatch(file.name):
                    opened[file.name] += 1
                elif file.parent == devices / "dri":
                    client = fields_in(process / "fdinfo" / descriptor.name)
                    if "drm-pdev" not in client or _has_worked(client):
                        opened[client.get("drm-pdev", file.name)] += 1
    return opened


def _has_worked(client: dict[str, str]) -> bool:
    """A runtime opens every card just to list them."""
    return any(
        name.startswith(_ENGINES) and "capacity" not in name and amount.partition(" ")[0] != "0"
        for name, amount in client.items()
    )
