"""Flags that several commands share."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from steadybench.model import patterns
from steadybench.model.errors import InputError
from steadybench.model.outcome import FAIL_ON_WORDS

DEFAULT_RESULTS_DIR = Path(".steadybench")
DEFAULT_BRANCH = "steadybench-results"


class Style(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    CSV = "csv"


def regex(pattern: str | None) -> str | None:
    try:
        patterns.compiled(pattern or "")
    except ValueError as error:
        raise typer.BadParameter(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


def positive(number: float | None) -> float | None:
    if number is not None and not 0 < number < math.inf:
        raise typer.BadParameter(f"must be a number above 0, not {number:g}")
    return number


def fraction(number: float | None) -> float | None:
    if number is not None and not 0 <= number < math.inf:
        raise typer.BadParameter(f"must be a fraction, such as 0.02 for 2%, not {number:g}")
    return number


def variables(flag: str, assignments: list[str] | None) -> dict[str, str]:
    """The values of a repeatable K=V flag."""
    found = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not name or not equals:
            raise InputError(f"{flag} takes NAME=VALUE, not {assignment!r}")
        found[name] = value
    return found


def threshold(*flags: str, default: str = "") -> Any:
    text = "The smallest change that counts, as a fraction."
    text += f" Default: {default}." * bool(default)
    return typer.Option(*flags, metavar="F", callback=fraction, help=text)


ResultsDir = Annotated[Path, typer.Option(metavar="DIR", help="Where runs are stored.")]
OutputFormat = Annotated[
    Style, typer.Option("--format", case_sensitive=False, help="What to print.")
]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Default: steadybench.toml.")
]
Filter = Annotated[
    str | None,
    typer.Option("--filter", metavar="REGEX", callback=regex, help="Only matching benchmarks."),
]
Threshold = Annotated[float, threshold()]
FailOn = Annotated[
    str,
    typer.Option(metavar="LIST", help=f"What sets the exit code: {', '.join(FAIL_ON_WORDS)}."),
]
Machine = Annotated[
    str | None,
    typer.Option(metavar="ID", help="This machine's name. Default: RUNNER_NAME or the host name."),
]
Cpus = Annotated[
    str | None, typer.Option(metavar="LIST", help="CPUs to pin benchmarks to, such as 2,4-7.")
]
Iterations = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=10_000, help="The least number of launches.")
]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="S", callback=positive, help="Seconds for one launch. Default: 600."),
]
Suites = Annotated[
    list[str] | None, typer.Option("--suite", metavar="NAME", help="Only this suite; repeatable.")
]
Backends = Annotated[
    list[str] | None,
    typer.Option("--backend", metavar="NAME", help="host, opencl, cuda, l0 or ur; repeatable."),
]
Preset = Annotated[
    str | None, typer.Option(metavar="NAME", help="Quick, Full, or one of Intel's presets.")
]
DeviceChoice = Annotated[
    str | None,
    typer.Option("--device", metavar="N|NAME", help="The built-in suite's device, of several."),
]
Remote = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="First fetch the runs on a results branch of this repository."
    ),
]
Branch = Annotated[str, typer.Option(metavar="NAME", help="The results branch.")]
