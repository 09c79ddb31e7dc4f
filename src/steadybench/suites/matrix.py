"""One entry, many benchmarks: every combination of a matrix, and "{name}" substitution."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from steadybench.model.benchmark import Parameters
from steadybench.suites.tables import Table

MAX_BENCHMARKS = 20_000
MAX_CHARACTERS = 100_000_000  # of all the benchmarks of a file, after substitution

PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
_CHOICE = re.compile(r"\{([\w-]+)\?([^{}|]*)\|([^{}]*)\}")
_NAME = re.compile(r"\{([\w-]+)[?}]")
Values = dict[str, str]


class Headroom:
    """How much more one file may expand to. It is checked before anything is expanded."""

    def __init__(self) -> None:
        self._benchmarks = MAX_BENCHMARKS
        self._characters = MAX_CHARACTERS

    def spend(self, table: Table, count: int, longest_value: int) -> None:
        templates = repr([value for key, value in table.data.items() if key != "matrix"])
        self._benchmarks -= count
        self._characters -= count * (len(templates) + templates.count("{") * longest_value)
        if self._benchmarks < 0:
            problem = (
                f"a file may give at most {MAX_BENCHMARKS:,} benchmarks; this passes the limit"
            )
            raise table.error(problem, "matrix")
        if self._characters < 0:
            problem = f"the benchmarks expand past the limit of {MAX_CHARACTERS:,} characters"
            raise table.error(problem, "matrix")


def combinations(table: Table, matrix: Mapping[str, Any], allowance: Headroom) -> list[Parameters]:
    """The last name varies fastest. A value that is a table sets several names together."""
    axes = [_axis(table, name, values) for name, values in matrix.items()]
    sizes = (len(as_text(value)) for axis in axes for row in axis for value in row.values())
    allowance.spend(table, math.prod(map(len, axes)), max(sizes, default=0))
    return [{k: v for part in parts for k, v in part.items()} for parts in product(*axes)]


def _axis(table: Table, name: str, values: Any) -> list[Parameters]:
    if not isinstance(values, list) or not values:
        raise table.error(f"matrix: {name!r} needs a list of one or more values", "matrix")
    rows = [value if isinstance(value, dict) else {name: value} for value in values]
    for row in rows:
        if row.keys() != rows[0].keys():
            raise table.error(f"matrix: each value of {name!r} must set the same names", "matrix")
        for key, value in row.items():
            if not PLACEHOLDER.fullmatch(f"{{{key}}}"):
                raise table.error(f"matrix: {key!r} is not letters, digits, - and _", "matrix")
            if not isinstance(value, str | int | float):
                raise table.error(f"matrix: {key!r} takes text, numbers, true or false", "matrix")
    return [{key: _storable(value) for key, value in row.items()} for row in rows]


def _storable(value: str | float) -> str | float:
    """JSON has no infinity, and its readers no integer beyond 64 bits."""
    fits = isinstance(value, str) or abs(value) < (2**63 if isinstance(value, int) else math.inf)
    return value if fits else as_text(value)


def as_text(value: str | float) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def names_in(texts: Iterable[str]) -> set[str]:
    return {found[1] for text in texts for found in _NAME.finditer(text)}


def substitute(text: str, values: Mapping[str, str]) -> str:
    """Fills "{name}" and "{name?yes|no}". Braces around any other name stay as they are."""

    def choose(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        return found[3] if values[found[1]] in ("0", "false", "") else found[2]

    if "{" not in text:
        return text
    text = PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)
    return _CHOICE.sub(choose, text) if "?" in text else text
