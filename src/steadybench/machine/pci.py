"""The GPUs on the PCI bus, whether or not any runtime can use them."""

import re
from pathlib import Path
from typing import NamedTuple

from steadybench.machine.system import ROOT, text_in

INTEL, NVIDIA, AMD = "8086", "10de", "1002"
_VENDORS = {INTEL: "Intel", NVIDIA: "NVIDIA", AMD: "AMD"}
_DISPLAY_CLASS = "0x03"
_NAME_LISTS = ("usr/share/misc/pci.ids", "usr/share/hwdata/pci.ids")
_ADDRESS = re.compile(r"(?:([0-9a-f]{1,8}):)?([0-9a-f]{1,2}):([0-9a-f]{1,2})\.([0-7])")


class Card(NamedTuple):
    path: Path
    vendor: str
    name: str
    driver: str  # the kernel module that is bound to it
    driver_version: str

    @property
    def address(self) -> str:
        return self.path.name


def display_devices(root: Path = ROOT) -> list[Card]:
    folders = sorted((root / "sys/bus/pci/devices").glob("*"))
    return [_card(f, root) for f in folders if text_in(f / "class").startswith(_DISPLAY_CLASS)]


def normal_address(text: str) -> str:
    """The kernel's spelling. NVML has eight digits for the domain and CUDA has capitals."""
    match = _ADDRESS.fullmatch(text.strip().lower())
    if not match:
        return ""
    return "{:04x}:{:02x}:{:02x}.{}".format(*(int(part or "0", 16) for part in match.groups()))


def _card(folder: Path, root: Path) -> Card:
    vendor, model = (text_in(folder / name).removeprefix("0x") for name in ("vendor", "device"))
    driver = (folder / "driver").resolve().name if (folder / "driver").exists() else ""
    version = text_in(root / "sys/module" / driver / "version")  # only out-of-tree modules have one
    words = (_VENDORS.get(vendor), _model_name(vendor, model, root), f"[{vendor}:{model}]")
    name = " ".join(filter(None, words))
    return Card(folder, vendor, name, driver, version and f"{driver} {version}")


def _model_name(vendor: str, model: str, root: Path) -> str:
    names = next(filter(None, (text_in(root / path) for path in _NAME_LISTS)), "")
    under_vendor = rf"^{re.escape(vendor)}  .*\n(?:[\t#].*\n)*?\t{re.escape(model)}  (.*)"
    match = re.search(under_vendor, names, re.MULTILINE)
    return match[1] if match else ""
