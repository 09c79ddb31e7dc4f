"""What a format's module is given, and what it gives back."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from typing import Any

from msgspec import Struct, structs

from steadybench.formats.numbers import as_text, number_of
from steadybench.model.benchmark import Parameters
from steadybench.model.errors import FormatError
from steadybench.model.result import Status

Record = dict[str, Any]  # a JSON object, or a row of a table by the names of its columns

_LINE = re.compile(r"^[^\S\n]*+\S.*", re.MULTILINE)


class Output(Struct, frozen=True, dict=True):
    """Text without colour codes, whose lines end in "\\n"."""

    text: str
    source: str  # names it in messages
    log: str = ""  # the end of both streams of the launch; an import has none
    is_partial: bool = False  # the program is known to have failed, so its end may be missing

    @cached_property
    def unended_line(self) -> int:
        """The number of the last line if it has no line end, or else 0."""
        return self.text.count("\n") + 1 if self.text.rpartition("\n")[2].strip() else 0

    def lines(self, stripped: str | None = None) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers. `stripped` is as for `str.strip`."""
        number, position = 1, 0
        for match in _LINE.finditer(self.text):
            number += self.text.count("\n", position, match.start())
            position = match.start()
            yield number, match[0].strip(stripped)


class Reading(Struct, frozen=True, kw_only=True):
    """One outcome as the program printed it, before its benchmark's settings apply."""

    label: str | None = None  # None: the outcome of the benchmark as a whole
    status: Status = "ok"
    value: float | None = None
    unit: str = ""
    lower_is_better: bool | None = None
    samples: tuple[float, ...] = ()
    stddev: float | None = None
    mean: float | None = None  # of the iterations, where the value is their median
    iterations: int | None = None  # of its last run, where it chose their number to fill a time
    reason: str | None = None
    notes: tuple[str, ...] = ()
    suite: str = ""
    metric: str = ""  # which of the benchmark's it is; empty: the first
    statistic: str = ""  # of the launches' values, where each gives only one; empty: their median
    parameters: Parameters = {}  # what tells it from its namesakes; the label has them too
    sweep: str = ""  # the name that it shares with them
    settings: dict[str, str] = {}
    device: str = ""
    threshold: float | None = None  # the least change that its digits can show, if that is large
    may_be_zero: bool = False  # a time that is only a part of the whole, such as the kernel's
    former_labels: tuple[str, ...] = ()
    fields: dict[str, str] = {}  # for a benchmark's `label` template

    def failed(self, reason: str) -> "Reading":
        nothing: Record = {"value": None, "samples": (), "stddev": None, "mean": None}
        return structs.replace(self, status="failed", reason=reason, **nothing)

    def skipped(self, reason: str) -> "Reading":
        return structs.replace(self.failed(reason), status="skipped")

    def measured(self, place: str, value: object, unit: str, **known: Any) -> "Reading":
        """With the number that was printed at `place`; a failure if it is none."""
        timings = known.pop("samples", None)
        if value is None:
            return structs.replace(self, **known).failed(f"{place}: it has no value")
        try:
            samples = samples_of(timings)
            return structs.replace(
                self, value=number_of(value), unit=unit, samples=samples, **known
            )
        except FormatError as error:
            return structs.replace(self, **known).failed(f"{place}: {error}")


class Snapshot(Struct, frozen=True, kw_only=True):
    """What another tool's history holds of one suite at one commit."""

    suite: str
    commit: str
    date: datetime
    readings: list[Reading]
    former_readings: list[Reading] = []  # as earlier releases stored it, if they read it otherwise
    repository: str = ""
    machine: str = ""


def failure(label: str | None, reason: str) -> Reading:
    return Reading(label=label, status="failed", reason=reason)


def skip(label: str | None, reason: str) -> Reading:
    return Reading(label=label, status="skipped", reason=reason)


def attempt(
    label: str | None, place: str, read: Callable[..., Reading], *given: Any, **known: Any
) -> Reading:
    """What `read` makes of a record. A bad record is a failure of its own; the rest still load.

    `known` holds the fields of the reading that stand in either case.
    """
    try:
        reading = read(*given)
    except FormatError as error:
        reading = failure(label, f"{place}: {error}")
    return structs.replace(reading, label=label, **known)


def label_in(record: Record, key: str) -> str | None:
    value = record.get(key)
    return (as_text(value) or None) if isinstance(value, str | float) else None


def samples_of(values: object) -> tuple[float, ...]:
    return tuple(map(number_of, values)) if isinstance(values, list) else ()
