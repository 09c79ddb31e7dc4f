"""How reports tell times by the device's clock from those by the host's."""

from collections.abc import Sequence

from steadybench.model.method_settings import CLOCK
from steadybench.model.result import TRACED_BY, Result
from steadybench.model.units import is_time

DEVICE_CLOCK = "device clock"


def is_on_device_clock(result: Result) -> bool:
    return result.settings.get(CLOCK) == "device"


def has_mixed_clocks(results: Sequence[Result]) -> bool:
    return len({is_on_device_clock(one) for one in results if one.status == "ok"}) > 1


def clock_fact(results: Sequence[Result]) -> str:
    """Empty if no program says which it used."""
    measured = [one for one in results if one.status == "ok"]
    timed = _of_timed({one.settings.get(CLOCK) for one in measured if not one.is_observed})
    if not any(TRACED_BY in one.evidence and is_time(one.unit) for one in measured):
        return timed
    traced = "the device's, from a trace of its kernels and copies"
    return f"{timed}; for device_time, {traced}" if timed else traced


def _of_timed(clocks: set[str | None]) -> str:
    if clocks == {"device"}:
        return "the device's"
    if "device" in clocks:
        return "the device's where marked" + ", else the host's" * (None not in clocks)
    if "host" in clocks:
        return "the host's" + " in Python cases" * (None in clocks)
    return ""
