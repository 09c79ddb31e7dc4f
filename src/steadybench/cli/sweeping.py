"""The flags of `time` that repeat its commands for each value of some parameters."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

import typer

from steadybench.model.errors import InputError
from steadybench.suites.matrix import PLACEHOLDER

MOST_SETS = 1000
_JOIN = "\x1f"
_WORDS = {"-L": 2, "--parameter-list": 2, "-P": 3, "--parameter-scan": 3}


def with_joined_values(arguments: list[str]) -> list[str]:
    """The parser cannot repeat a flag of several words, so those are made one."""
    joined, rest = [], iter(arguments)
    for word in rest:
        joined.append(word)
        if word in _WORDS:
            joined.append(_JOIN.join(next(rest, "") for _ in range(_WORDS[word])))
    return joined


@dataclass(frozen=True)
class SweepFlags:
    lists: Annotated[
        list[str] | None,
        typer.Option(
            "--parameter-list", "-L", metavar="NAME A,B", help="Fill {NAME} with each value."
        ),
    ] = None
    scans: Annotated[
        list[str] | None,
        typer.Option(
            "--parameter-scan", "-P", metavar="NAME MIN MAX", help="Fill {NAME} with each number."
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

    def _scan(self, text: str) -> tuple[str, list[str]]:
        name, *ends = text.split(_JOIN)
        try:
            low, high, step = map(Decimal, (*ends, self.step or "1"))
            count = int((high - low) / step) + 1 if step > 0 and high >= low else 0
        except (ValueError, ArithmeticError):
            count = 0
        if not count:
            given = " ".join([name, *ends])
            raise InputError(
                f"--parameter-scan takes NAME MIN MAX and a step above 0, not {given!r}"
            )
        return name, [f"{low + n * step:f}" for n in range(min(count, MOST_SETS + 1))]


def _listed(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition(_JOIN)
    if not values:
        raise InputError(
            f"--parameter-list takes a name and values, as in `-L n 1,2`, not {name!r}"
        )
    return name, [value.replace(_JOIN, ",") for value in values.replace("\\,", _JOIN).split(",")]
