"""The work of one call, and the rates that its time makes of it."""

import math
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from steadybench.model.units import conversion

_Amount = Annotated[float, Meta(gt=0, le=1e30)]

BYTE_RATE = "GB/s"
# For each kind of work: the unit of its rate, and how much a second is 1 in that.
_UNITS = {"bytes": (BYTE_RATE, 1e9), "flops": ("TFLOP/s", 1e12), "items": ("items/s", 1.0)}


class Work(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """As the case's author states it."""

    bytes: _Amount | None = None  # read and written
    flops: _Amount | None = None
    items: _Amount | None = None
    peak_bandwidth: _Amount | None = None  # of its GPU's memory, in bytes a second


class Rate(NamedTuple):
    value: float
    unit: str
    peak_share: float | None = None  # of bytes on a GPU: 1 is the peak of its memory


def rates_of(work: Work | None, time: float | None, unit: str) -> list[Rate]:
    """Bytes first, then flops, then items. Empty unless the value is a time."""
    seconds = (time or 0.0) * (conversion(unit, "s") or 0.0)
    if work is None or seconds <= 0:
        return []
    rates = []
    for kind, (name, scale) in _UNITS.items():
        if (amount := getattr(work, kind)) and math.isfinite(per_second := amount / seconds):
            peak = work.peak_bandwidth if name == BYTE_RATE else None
            rates.append(Rate(per_second / scale, name, per_second / peak if peak else None))
    return rates


def rate_fields(rates: list[Rate]) -> dict[str, object]:
    """For JSON and CSV. `rate` is the first of them."""
    first = rates[0] if rates else None
    return {
        "rate": first and first.value,
        "rate_unit": first and first.unit,
        "rates": {one.unit: one.value for one in rates},
        "peak_share": first and first.peak_share,
    }
