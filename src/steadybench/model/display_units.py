"""The unit in which a figure is easiest to read."""

import math
import re
from functools import lru_cache

from steadybench.model.amounts import COUNTS
from steadybench.model.units import conversion, format_value

ABSENT = "-"
# A figure in this range keeps its own unit.
LEAST, MOST = 1, 10_000
_PREFIX = re.compile(r"^(?:[KMGT]i|[kKMGT]|thousand|million|billion) ?")


def fitting(unit: str, *numbers: float | None) -> tuple[float, str]:
    """A factor and a unit for figures that are read side by side. The smallest of them decides."""
    sizes = [abs(n) for n in numbers if n and math.isfinite(n)]
    if all(LEAST <= size < MOST for size in sizes) or not (units := ladder(unit)):
        return 1.0, unit
    return next((step for step in reversed(units) if min(sizes) * step[0] >= LEAST), units[0])


def figures(unit: str, *numbers: float | None) -> list[str]:
    """Each number, and last the unit that fits them all."""
    factor, unit = fitting(unit, *numbers)
    scaled = (math.nan if number is None else number * factor for number in numbers)
    return [*(format_value(n) if math.isfinite(n) else ABSENT for n in scaled), unit]


def with_units(unit: str, *numbers: float | None) -> list[str]:
    *texts, unit = figures(unit, *numbers)
    return [text if text == ABSENT else with_unit(text, unit) for text in texts]


def with_unit(figure: str, unit: str) -> str:
    """One of what is counted is singular: "1 launch"."""
    return f"{figure} {COUNTS.get(unit, unit) if figure == '1' else unit}".rstrip()


@lru_cache(maxsize=256)
def ladder(unit: str) -> list[tuple[float, str]]:
    """The units that this one converts to, from the smallest up."""
    amount, slash, per = unit.removeprefix("bw ").partition("/")
    if conversion(amount, "s") is None:
        base = amount if conversion(f"M{amount}", amount) else _PREFIX.sub("", amount)
        is_binary = amount[1:2] == "i" or (amount == base and not per and conversion(base, "B"))
        prefixes = ("Ki", "Mi", "Gi", "Ti") if is_binary else ("k", "M", "G", "T")
        short = "B" if conversion(base, "B") else base
        gap = " " if short.islower() else ""
        amounts = [base, *(prefix + gap + short for prefix in prefixes)]
    elif conversion(per, "s") is None:
        amounts = ["ns", "us" if amount.isascii() else "μs", "ms", "s"]
    else:
        return []  # a simulation's ns/day is known by that name
    steps = [(conversion(unit, each + slash + per), each + slash + per) for each in amounts]
    return [(factor, name) for factor, name in steps if factor]
