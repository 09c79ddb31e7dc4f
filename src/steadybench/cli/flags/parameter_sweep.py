"""The flags of `time` that repeat its commands for each value of some parameters."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

import typer

from steadybench.model.errors import InputError
from steadybench.suites.matrix import PLACEHOLDER

MOST_SETS = 1000
WORDS_PER_USE = {"lists": 2, "scans": 3}
_VALUE = re.compile(r",((?:\\[,\\]|[^,])*+)")  # a backslash escapes a comma, or itself

_Uses = list[Any] | None  # for each use of a flag, a tuple of its words


def _several(*flags: str, metavar: str, text: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, parser=str)


@dataclass(frozen=True)
class SweepFlags:
    lists: Annotated[
        _Uses,
        _several("--parameter-list", "-L", metavar="NAME A,B", text="Fill {NAME} with each value."),
    ] = None
    scans: Annotated[
        _Uses,
        _several(
            "--parameter-scan", "-P", metavar="NAME MIN MAX", text="Fill {NAME} with each number."
        ),
    ] = None
    step: Annotated[
        str | None,
        typer.Option("--parameter-step-size", "-D", metavar="STEP", help="Of a scan. Default: 1."),
    ] = None

    def axes(self, texts: list[str]) -> dict[str, tuple[str, ...]]:
        """`texts` are all in which a parameter may stand."""
        if self.step and not self.scans:
            raise InputError("--parameter-step-size goes with --parameter-scan")
        axes: dict[str, tuple[str, ...]] = {}
        for name, values in [*map(_listed, self.lists or ()), *map(self._scan, self.scans or ())]:
            if name in axes or not PLACEHOLDER.fullmatch(f"{{{name}}}"):
                raise InputError(f"a parameter needs a name of its own, in letters, not {name!r}")
            if not any(f"{{{name}}}" in text for text in texts):
                raise InputError(f"the parameter {name} is not used; write {{{name}}} in a command")
            axes[name] = tuple(dict.fromkeys(values))
        if math.prod(map(len, axes.values())) > MOST_SETS:
            raise InputError(f"the parameters give more than the limit of {MOST_SETS} sets")
        return axes

    def _scan(self, words: tuple[str, str, str]) -> tuple[str, list[str]]:
        name, *ends = words
        try:
            low, high, step = map(Decimal, (*ends, self.step or "1"))
            count = int((high - low) / step) + 1 if step > 0 and high >= low else 0
        except (ValueError, ArithmeticError):
            count = 0
        if not count:
            given = " ".join(words)
            raise InputError(
                f"--parameter-scan takes NAME MIN MAX and a step above 0, not {given!r}"
            )
        return name, [f"{low + n * step:f}" for n in range(min(count, MOST_SETS + 1))]


def _listed(words: tuple[str, str]) -> tuple[str, list[str]]:
    name, values = words
    if not values:
        raise InputError(
            f"--parameter-list takes a name and values, as in `-L n 1,2`, not {name!r}"
        )
    return name, [re.sub(r"\\([,\\])", r"\1", value) for value in _VALUE.findall(f",{values}")]
