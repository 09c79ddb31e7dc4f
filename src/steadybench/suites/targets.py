"""The CI targets of Intel's scripts: a device selector, an adapter and a suffix that agree."""

import re
from typing import NamedTuple

from steadybench.model.errors import InputError

SELECTOR = "ONEAPI_DEVICE_SELECTOR"
USE_V2 = "SYCL_UR_USE_LEVEL_ZERO_V2"
V2_SWITCHES = USE_V2, "UR_LOADER_USE_LEVEL_ZERO_V2"
_SUFFIXES = {"level_zero": "L0", "level_zero_v2": "L0v2", "opencl": "OCL"}


class Target(NamedTuple):
    env: dict[str, str]
    adapter: str
    suffix: str


def target_of(text: str) -> Target:
    found = re.fullmatch(r"([a-z0-9_]+):[\w*.,]+", text.strip().lower())
    if not found:
        raise InputError(f"a target is BACKEND:DEVICE, such as level_zero_v2:gpu, not {text!r}")
    adapter = found[1]
    return Target(steering(adapter, found[0]), adapter, _SUFFIXES.get(adapter, adapter))


def steering(adapter: str, selector: str) -> dict[str, str]:
    """Variables that lead the runtime to an adapter. Selectors do not know `level_zero_v2`."""
    if adapter not in ("level_zero", "level_zero_v2"):
        return {SELECTOR: selector}
    device = selector.partition(":")[2]
    own = f"level_zero:{'gpu' if device == '*' else device}"
    return {SELECTOR: own, USE_V2: str(int(adapter == "level_zero_v2"))}


def adapter_claimed_by(save_name: str) -> str | None:
    """The adapter that a name such as Baseline_BMG_L0v2 says was measured."""
    words = re.split(r"[^a-z0-9]+", save_name.lower())
    by_suffix = {suffix.lower(): adapter for adapter, suffix in _SUFFIXES.items()}
    # "L0" in the middle of a name is often just a topic; "L0v2" never is.
    return by_suffix.get(words[-1]) or ("level_zero_v2" if "l0v2" in words else None)
