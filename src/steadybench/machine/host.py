"""This machine's name, and the facts about it that a run records."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from steadybench.machine.pci import display_devices
from steadybench.machine.system import ROOT, fields_in, text_in
from steadybench.model.errors import InputError

_VERSION = re.compile(r"\d+\.\d+(?:\.\d+)*")


def machine_id(explicit: str | None) -> str:
    if explicit is not None and not explicit.strip():
        raise InputError("--machine needs a name")
    names = (explicit or "", os.environ.get("RUNNER_NAME", ""), platform.node(), "unknown")
    return next(name.strip() for name in names if name.strip())


def platform_facts(root: Path = ROOT) -> dict[str, str]:
    """Named as by Intel's scripts, where they have them. What cannot be found is left out."""
    system, cards = platform.uname(), display_devices(root)
    facts = {
        "os": f"{system.system} {system.release} {system.version}",
        "python": f"{platform.python_implementation()} {platform.python_version()}",
        "cpu_count": str(os.cpu_count() or ""),
        "cpu_info": fields_in(root / "proc/cpuinfo").get("model name", system.machine),
        "cpu_governor": text_in(root / "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
        "gpu_info": "; ".join(card.name for card in cards),
        "gpu_driver_version": "; ".join(sorted({c.driver_version for c in cards} - {""}))
        or nvidia_driver_version(root),
        "gcc_version": _compiler_version("gcc"),
        "clang_version": _compiler_version("clang"),
        "libc": " ".join(platform.libc_ver()).strip(),
    }
    return {name: value for name, value in facts.items() if value}


def nvidia_driver_version(root: Path = ROOT) -> str:
    """Containers often have this file when they see no PCI devices."""
    version = _VERSION.search(text_in(root / "proc/driver/nvidia/version"))
    return f"nvidia {version[0]}" if version else ""


def _compiler_version(name: str) -> str:
    if not shutil.which(name):
        return ""
    try:
        done = subprocess.run([name, "--version"], capture_output=True, timeout=5, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").partition("\n")[0].strip()
