"""The answers of the serve protocol, and how a line is read as one."""

import json
import math
import re
from contextlib import suppress
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from steadybench.model.notes.measuring import Serving
from steadybench.runner.serving.case_report import CaseReport

_OF_SLICE = frozenset(
    {"value", "mean", "values", "error", "skip", "worker", "unfair", "names"}
    | {"spans", "allocators", "calls"}
)
# What a program may have meant as a number. It is an error, not log text, if it is none.
_NUMBER_LIKE = re.compile(
    r"[-+]?(?:[\d.,]*\d[\d.,]*(?:e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE
)

# When a call began, when it returned, and when its work was done, in ns by CLOCK_MONOTONIC.
Instant = Annotated[int, Meta(ge=0, le=2**62)]
Span = tuple[Instant, Instant, Instant]
Calls = tuple[str, str, float]  # callee, caller, and how many in one iteration


class Allocators(Struct, frozen=True):
    """The most bytes of device memory that a framework handed out, and that it reserved."""

    held: int = 0
    reserved: int = 0


class Reply(CaseReport, frozen=True):
    value: float | None = None
    mean: float | None = None
    values: tuple[float, ...] = ()  # of the single iterations, if they were asked for
    error: str | None = None
    skip: str | None = None
    unfair: bool = False  # the error is one that no other method would mend
    ended: bool = False
    worker: int | None = None  # the process that it has forked for the case
    spans: tuple[Span, ...] = ()
    allocators: Allocators = Allocators()
    calls: tuple[Calls, ...] = ()
    names: tuple[str, ...] = ()  # of the case's implementations, in place of a value


class Slice(NamedTuple):
    """What one request for some iterations gave."""

    value: float
    mean: float | None
    values: tuple[float, ...]
    seconds: float  # that the whole request took
    spans: tuple[Span, ...] = ()  # of each call, if they were traced
    allocators: Allocators = Allocators()
    calls: tuple[Calls, ...] = ()  # if they were counted


def answer_in(line: str) -> Reply | None:
    """None for log text."""
    answer = None
    if _NUMBER_LIKE.fullmatch(line):
        answer = Reply()
        with suppress(ValueError):
            answer = Reply(value=float(line))
    elif line.startswith("{") and isinstance(fields := parsed(line), dict):
        if not fields.keys() & {"value", "error", "skip", "ended", "names"}:
            return None
        answer = Reply()
        own = fields if "ended" in fields else {k: fields[k] for k in fields.keys() & _OF_SLICE}
        with suppress(msgspec.ValidationError):
            answer = msgspec.convert(own, Reply)
    if answer is None or answer.ended or answer.names:
        return answer
    if answer.error is not None or answer.skip is not None:
        return answer
    if answer.value is None or not math.isfinite(answer.value):
        return Reply(error=Serving.NOT_FINITE(line=line))
    return answer


def parsed(line: str) -> object:
    """Python's own parser takes NaN and Infinity, which must fail the case, not pass as log."""
    with suppress(ValueError, RecursionError):
        return json.loads(re.sub(r"(?<=[:\s])-?(?:nan|inf)(?=\s*[,}])", "NaN", line))
    return None
