"""What a serving program tells of a case when it is ended."""

from msgspec import Struct, structs

from steadybench.model.result import Result


class Part(Struct, frozen=True):
    """A number, an array or a text in a result. docs/formats.md defines the fields."""

    name: str = ""
    shape: tuple[int, ...] = ()
    numbers: tuple[int | float, ...] = ()
    norm: float | None = None  # None unless it has numbers
    bits: int | None = None  # of its floats
    integers: str = ""
    hash: str = ""
    shown: str = ""
    record: bool = False  # its numbers are fields, to be compared one by one
    optional: bool = False  # it is compared only if both sides have it
    opaque: str = ""  # what it is, if it cannot be compared


class Results(Struct, frozen=True):
    first: tuple[Part, ...]  # of the first call after the set-up
    later: tuple[tuple[Part, ...], ...] = ()  # of calls after the timed ones


class CaseReport(Struct, frozen=True):
    spent: bool = False  # the process must not serve another case
    first: float | None = None  # the value of the process's first call
    results: Results | None = None
    rtol: float | None = None
    random: bool = False  # the call draws random numbers
    rounding: float = 0.0  # how far apart two sums of its input may come out
    preload: tuple[str, ...] = ()  # what later processes can load before their turn
    code: str = ""  # tells this version of the benchmark's own code from others
    settings: dict[str, str] = {}
    facts: dict[str, str] = {}  # versions, and the device


def as_reported(result: Result, report: CaseReport | None) -> Result:
    if report is None:
        return result
    return structs.replace(
        result,
        settings=result.settings | report.settings,
        evidence=report.facts | result.evidence,
        device=report.facts.get("device", result.device),
    )
