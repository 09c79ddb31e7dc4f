"""What a spreadsheet does to a table: decimal commas, and rows of totals."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from steadybench.formats.numbers import AmbiguousNumber, optional_number

_ENDING = r"(?:[eE][-+]?\d++)? ?%?"
_BETWEEN_THOUSANDS = "[. \N{NARROW NO-BREAK SPACE}]"
_WITH_COMMA = re.compile(
    rf"[-+]?(?:[1-9]\d{{0,2}}(?:{_BETWEEN_THOUSANDS}\d{{3}})++|\d++)(?:,\d++)?{_ENDING}"
)
_WITH_POINT = re.compile(r"[-+]?[\d,]*+\.\d++(?:[eE][-+]?\d++)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:\W\d{3})++")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 and 1.234
_TOTAL = re.compile(r"\W{0,3}(?:grand |sub-?)?totals?\W{0,3}", re.IGNORECASE)


def ungrouped(count: str) -> str:
    """A whole number, in which any mark can only set off thousands."""
    return re.sub(r"\W", "", count) if _GROUPED.fullmatch(count) else count


def with_decimal_points(
    rows: Sequence[dict[str, str]], places: Sequence[str]
) -> list[dict[str, str]]:
    """The rows of a table with semicolons, which is how locales with a decimal comma save one.

    A decimal point shows that its commas are something else, as in the shape "64,64". A point
    before three digits may instead set off thousands, if some comma is surely a decimal one.
    """
    cells = [(name, cell) for row in rows for name, cell in row.items()]
    points = [cell for _, cell in cells if _WITH_POINT.fullmatch(cell)]
    commas = [(name, cell) for name, cell in cells if "," in cell and _WITH_COMMA.fullmatch(cell)]
    is_sure = not all(_EITHER.fullmatch(cell) for _, cell in commas)
    if not commas or (points and not (is_sure and all(map(_EITHER.fullmatch, points)))):
        return list(rows)
    columns = {name for name, _ in commas}

    def respelled(name: str, cell: str, place: str) -> str:
        if not _WITH_COMMA.fullmatch(cell):
            return cell
        if name not in columns and _EITHER.fullmatch(cell):
            number = AmbiguousNumber(cell)
            number.place = place
            return number
        return re.sub(_BETWEEN_THOUSANDS, "", cell).replace(",", ".")

    return [
        {name: respelled(name, cell, place) for name, cell in row.items()}
        for row, place in zip(rows, places, strict=True)
    ]


class _Sum(NamedTuple):
    value: float = 0.0
    rounding: float = 0.0  # the most by which it is off

    def plus(self, cell: str) -> "_Sum":
        if (number := optional_number(cell)) is None:
            return self
        decimals = len(cell.lower().partition("e")[0].partition(".")[2])
        return _Sum(self.value + number, self.rounding + 0.5 * 10.0**-decimals * bool(decimals))

    def is_given_by(self, cell: str) -> bool:
        given = _Sum().plus(cell)
        slack = self.rounding + given.rounding + abs(self.value) * 1e-9
        return bool(given.value and self.value) and abs(given.value - self.value) <= slack


def totals_among(rows: Sequence[dict[str, str]]) -> set[int]:
    """The indices of rows that are named "Total" and add up a column, whole or since the last.

    A row of that name that adds nothing up is a measurement of its own.
    """
    named = {i for i, row in enumerate(rows) if any(map(_TOTAL.fullmatch, row.values()))}
    totals = set()
    whole: dict[str, _Sum] = defaultdict(_Sum)
    part: dict[str, _Sum] = defaultdict(_Sum)
    for index, row in enumerate(rows if named else ()):
        matches = (sums[name].is_given_by(row[name]) for sums in (whole, part) for name in row)
        if index in named and any(matches):
            totals.add(index)
            part.clear()
            continue
        for name, cell in row.items():
            whole[name], part[name] = whole[name].plus(cell), part[name].plus(cell)
    return totals
