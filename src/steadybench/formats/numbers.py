"""Numbers as programs print them. Nothing is guessed: "1,234" could be either of two."""

import math
import re
from datetime import UTC, datetime

from steadybench.model.errors import FormatError

_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_NOT_FINITE = re.compile(r"[-+]?(?:nan(?:\(\w*\))?|inf(?:inity)?)", re.IGNORECASE)
_LONGEST_QUOTE = 80


class AmbiguousNumber(str):
    """A cell such as "1.024" in a table with decimal commas. As a name it is only text."""

    __slots__ = ("place",)
    place: str

    @property
    def problem(self) -> str:
        cause = f"{quoted(self)} may be thousands, since the table has decimal commas"
        return f"{cause}; save it with no separator of thousands"


def parse_number(text: str) -> float:
    """A finite decimal number, with a point and without separators of thousands."""
    word = text.strip()
    if _NUMBER.fullmatch(word) and math.isfinite(number := float(word)):
        return number
    if _NUMBER.fullmatch(word) or _NOT_FINITE.fullmatch(word):
        raise FormatError(f"{quoted(word)} is not a finite number")
    advice = "; write it as 1234.5, as programs do under LC_ALL=C" if "," in word else ""
    raise FormatError(f"{quoted(word)} is not a number{advice}")


def number_in(record: dict[str, object], key: str) -> float:
    """The finite number that a JSON object or a row of a table has under `key`."""
    if record.get(key) is None:
        raise FormatError(f"it has no {key!r}")
    try:
        return number_of(record[key])
    except FormatError as error:
        raise FormatError(f"{key}: {error}") from None


def number_of(value: object) -> float:
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, AmbiguousNumber):
        raise FormatError(value.problem)
    return parse_number(as_text(value))


def optional_number(value: object) -> float | None:
    """For figures beside the value, such as its deviation, which a result can do without."""
    try:
        return number_of(value)
    except FormatError:
        return None


def is_not_finite(value: object) -> bool:
    return bool(_NOT_FINITE.fullmatch(as_text(value)))


def as_text(value: object) -> str:
    """A JSON value or a cell as one word, the same for both."""
    match value:
        case None:
            return ""
        case AmbiguousNumber():
            return value
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.15g}"
        case list() | dict():
            return "[...]" if isinstance(value, list) else "{...}"
    return str(value).strip()


def quoted(text: str) -> str:
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")


def instant_of(milliseconds: object, place: str) -> datetime:
    """A time as JavaScript counts it."""
    try:
        return datetime.fromtimestamp(number_of(milliseconds) / 1000, UTC)
    except (FormatError, ValueError, OverflowError, OSError):
        raise FormatError(f"{place}: {quoted(as_text(milliseconds))} is not a date") from None
