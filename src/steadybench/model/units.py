"""Units: which convert into which, and which direction is better."""

import re
from functools import lru_cache
from typing import NamedTuple

_SECONDS = {
    spelling: size
    for size, spellings in {
        1e-12: "ps",
        1e-9: "ns nsec nanosecond",
        1e-6: "us μs usec microsecond",
        1e-3: "ms msec millisecond",
        1.0: "s sec second",
        60.0: "min minute",
        3600.0: "h hour",
        86400.0: "day",
    }.items()
    for spelling in spellings.split()
}
_PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_PREFIXES |= {"thousand": 1e3, "million": 1e6, "billion": 1e9}
_PREFIXES |= {"Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
# Letter case matters here: "Mb" is bits, "MB" is bytes.
_PREFIXED = re.compile(
    r"(?P<prefix>[KMGT]i|[kKMGT]|thousand|million|billion|) ?"
    r"(?P<base>B|Hz|(?i:(?:byte|flop|op|key|token|item)s?))"
)
_SYNONYMS = {"t": "token", "tok": "token", "instr": "instruction"}
_COSTS = {"time", "byte", "instruction", "cycle", "alloc", "allocation"}
_PIECES_OF_WORK = {"op", "item", "token", "iter", "iteration", "call"}
# A simulation's time over the clock's, and the reverse.
_SIMULATED = {"ns/day": False, "us/day": False, "hour/ns": True}


class _Quantity(NamedTuple):
    kind: str
    size: float


@lru_cache(maxsize=1024)
def _quantity(unit: str) -> _Quantity:
    amount, slash, per = unit.strip().removeprefix("bw ").partition("/")
    top = _simple_quantity(amount.strip())
    if not slash:
        return top
    bottom = _simple_quantity(per.strip())
    return _Quantity(f"{top.kind}/{bottom.kind}", top.size / bottom.size)


def _simple_quantity(unit: str) -> _Quantity:
    folded = unit.casefold()  # also turns the micro sign into the Greek letter
    singular = folded.removesuffix("s") if len(folded) > 3 else folded
    singular = _SYNONYMS.get(singular, singular)
    if singular in _SECONDS:
        return _Quantity("time", _SECONDS[singular])
    if match := _PREFIXED.fullmatch(unit):
        base = "byte" if match["base"] == "B" else match["base"].lower().removesuffix("s")
        return _Quantity(base, _PREFIXES[match["prefix"]])
    return _Quantity(singular if singular in _COSTS | _PIECES_OF_WORK else unit, 1.0)


def conversion(source: str, target: str) -> float | None:
    """What to multiply a value in `source` by to have it in `target`; None if nothing will do."""
    if source == target:
        return 1.0
    old, new = _quantity(source), _quantity(target)
    if old.kind != new.kind or lower_is_better(source) != lower_is_better(target):
        return None
    return float(f"{old.size / new.size:.15g}")  # so that 1 ms is 1000 us to the last digit


def lower_is_better(unit: str) -> bool | None:
    """True for times and other costs, False for rates, None where the unit does not say."""
    kind = _quantity(unit).kind
    amount, _, per = kind.partition("/")
    if kind == "time/time":
        return _SIMULATED.get(unit.strip().lower())
    if amount == "time" or (amount in _COSTS and (not per or per in _PIECES_OF_WORK)):
        return True
    if per == "time" or kind in {"hz", "flop"} or kind.casefold() in {"fps", "iops"}:
        return False
    return None


def format_value(value: float, unit: str = "") -> str:
    """Four significant digits and the unit, the same in every locale."""
    number = f"{value:.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return f"{number} {unit}".rstrip()
