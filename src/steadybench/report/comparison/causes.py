"""A row's causes in a few lines: one for each kernel, copy, call or function."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from steadybench.model.amounts import COSTS, COUNTS, INSTRUCTIONS, NANOSECONDS_EACH, Cause
from steadybench.model.display_units import with_unit, with_units
from steadybench.model.units import format_value
from steadybench.report.comparison.grouping import group_by
from steadybench.report.output import formatting

_MOST_OF_A_KIND = 3
_LONGEST_FUNCTION = 80
_PLURALS = {"copy": "copies", "memory": "kinds of memory"}


class CauseLine(NamedTuple):
    lead: str
    name: str  # the program's own text
    figures: str

    def __str__(self) -> str:
        return " ".join(filter(None, [self.lead, self.name])) + f": {self.figures}"


def cause_lines(causes: Sequence[Cause]) -> list[CauseLine]:
    lines, seen = [], Counter[str]()
    for (kind, _), own in group_by(causes, lambda cause: (cause.kind, cause.name)).items():
        seen[kind] += 1
        if seen[kind] <= _MOST_OF_A_KIND:
            lines.append(_line(own))
    rest = (
        f"{count - _MOST_OF_A_KIND} of the {_PLURALS.get(kind, kind + 's')}"
        for kind, count in seen.items()
        if count > _MOST_OF_A_KIND
    )
    if more := ", ".join(rest):
        lines.append(CauseLine("not shown", "", f"{more}; `--format json` has more"))
    return lines


def amount_texts(unit: str, *amounts: float | None) -> list[str]:
    """Counts are whole where they can be, and come without their unit."""
    if unit in COUNTS:
        return [f"{one:.0f}" if one and one % 1 == 0 else formatting.value(one) for one in amounts]
    return with_units(_unit_of(unit), *amounts)


def _unit_of(unit: str) -> str:
    return "ns" if unit == NANOSECONDS_EACH else unit


def _line(own: Sequence[Cause]) -> CauseLine:
    kind, name = own[0].kind, own[0].name
    if kind in ("memory", "start"):
        place, comma, rest = name.partition(",")
        return CauseLine(
            f"{place} memory{comma}{rest}" if kind == "memory" else name, "", _both(own[0])
        )
    name = short_function(name) if kind == "function" else name
    if all(one.base == 0 for one in own):
        return CauseLine(f"new {kind}", name, ", ".join(_alone(one, one.new) for one in own))
    if all(one.new == 0 for one in own):
        return CauseLine(f"{kind} gone", name, ", ".join(_alone(one, one.base) for one in own))
    return CauseLine(kind, name, "; ".join(map(_both, own)))


def short_function(function: str) -> str:
    """Without parameters, and then template arguments, where they would bury its library."""
    for opening, closing in "()", "<>":
        innermost = f"[{opening}][^{opening}{closing}]*[{closing}]"
        changes = int(len(function) > _LONGEST_FUNCTION)
        while changes:
            function, changes = re.subn(innermost, "\0", function)
        function = function.replace("\0", f"{opening}…{closing}")
    return function


def _alone(cause: Cause, amount: float | None) -> str:
    [text] = amount_texts(cause.unit, amount)
    if cause.unit not in COUNTS:
        return text
    return with_unit(text, cause.unit)


def _both(cause: Cause) -> str:
    base, new = amount_texts(cause.unit, cause.base, cause.new)
    if cause.unit in COUNTS:
        return f"{base} → {with_unit(new, cause.unit)}"
    text = f"{base} → {new}" + " a launch" * (cause.unit == NANOSECONDS_EACH)
    if not (cause.base and cause.new):
        return text
    if cause.unit == INSTRUCTIONS:  # a few more in many would vanish in the rounding
        text += f", {'+' * (cause.new > cause.base)}{format_value(cause.new - cause.base)}"
    if cause.unit not in COSTS or cause.kind == "start":
        return text
    change, unit = cause.new / cause.base - 1, _unit_of(cause.unit)
    interval = formatting.change_interval(change, cause.interval, unit, True)
    return f"{text}, {formatting.change(change, unit)}" + f" ({interval})" * bool(interval)
