"""What `sycl-ls --verbose` and the Unified Runtime loader's log say about an environment."""

import re
from pathlib import PurePath
from typing import NamedTuple

from steadybench.model.hardware import Device
from steadybench.model.text import without_colour

LISTERS = ("sycl-ls", "dpsycl-ls")
LOADER_LOG = {"UR_LOG_LOADER": "level:info;flush:info;output:stderr"}

_DEVICE = re.compile(r"\[(\w+):(\w+)(?::\d+)?\](?:\[[^]]*\])? +(([^,]*), (.*?)(?: \[([^]]*)\])?)")
_DEFAULT = re.compile(r"default_selector\(\) *: \w+, (.*)")
_LOADED = re.compile(r"\bloaded adapter \w+ \(([^)]*)\)")
_TROUBLE = re.compile(r"initialization failed|nonexistent path|SYCL Exception|error while loading")


class SyclDevice(NamedTuple):
    device: Device
    adapter: str
    architecture: str


class DeviceListing(NamedTuple):
    """`served` is None without `empty` when the output was not understood."""

    served: SyclDevice | None  # what a default queue gets
    devices: tuple[Device, ...]
    architecture: str
    loaded: tuple[str, ...]  # adapters; a loaded one need not have a device
    trouble: tuple[str, ...]
    empty: bool


def read_listing(stdout: str, stderr: str) -> DeviceListing:
    lines = [line.strip() for line in without_colour(f"{stdout}\n{stderr}").splitlines()]
    rows = [row for line in lines if (row := _DEVICE.fullmatch(line))]
    architectures = [line.split()[1] for line in lines if re.match(r"Architecture: +\S", line)]
    if len(architectures) != len(rows):
        only = architectures[0] if len(set(architectures)) == 1 else ""
        architectures = [only] * max(len(rows), 1)
    devices = tuple(
        Device(backend=_backend(row[1]), platform=row[4], name=row[5], driver=row[6] or "")
        for row in rows
    )
    default = next((found[1] for line in lines if (found := _DEFAULT.fullmatch(line))), None)
    ranks = [(row[3] != default, row[2] != "gpu") for row in rows]
    served = None
    if rows:
        index = ranks.index(min(ranks))
        served = SyclDevice(devices[index], _adapter(devices[index]), architectures[index])
    loaded = [_adapter_of_file(found[1]) for line in lines if (found := _LOADED.search(line))]
    return DeviceListing(
        served=served,
        devices=devices,
        architecture=served.architecture if served else next(iter(architectures), ""),
        loaded=tuple(dict.fromkeys(loaded)),
        trouble=tuple(dict.fromkeys(line for line in lines if _TROUBLE.search(line))),
        empty=not rows and any(re.match(r"No platforms found|Platforms: 0", s) for s in lines),
    )


def _backend(name: str) -> str:
    return name.removeprefix("ext_oneapi_")


def _adapter(device: Device) -> str:
    """Both Level Zero adapters are one backend. Only the platform's name tells them apart."""
    is_v2 = device.backend == "level_zero" and device.platform.endswith(" V2")
    return "level_zero_v2" if is_v2 else device.backend


def _adapter_of_file(path: str) -> str:
    return PurePath(path).name.partition(".so")[0].removeprefix("libur_adapter_")


def version_numbers(version: str) -> tuple[int, ...]:
    found = re.search(r"[0-9]{1,12}(?:\.[0-9]{1,12})*", version)
    return tuple(map(int, found[0].split("."))) if found else ()


def intel_build(version: str) -> int | None:
    """Intel's GPU driver is 1.6.34303 to Level Zero and 25.27.34303.5 as a release."""
    numbers = version_numbers(version)
    if len(numbers) < 3 or numbers[0] > 99 or numbers[2] < 10_000:
        return None
    return int(str(numbers[2])[:5])  # Level Zero may pad it with zeros


def driver_at_least(driver: str, wanted: str) -> bool | None:
    """None if the two are numbered in ways that cannot be compared."""
    have, need = version_numbers(driver), version_numbers(wanted)
    if not have:
        return None
    if intel_build(driver) is not None and (have[0] == 1) != (need[0] == 1):
        build = intel_build(wanted)
        return None if build is None else (intel_build(driver) or 0) >= build
    return have + (0,) * len(need) >= need
