"""Checks of what callers pass to the Python API.

Each takes an argument's name and value, and returns the value as a plain Python type, so that
NumPy's numbers do as well as Python's. Otherwise it raises an `InputError` that names the argument.
"""

import math
import re
import reprlib
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from numbers import Integral, Real
from os import PathLike
from typing import TypeVar

from steadybench.model.errors import InputError, nearest
from steadybench.model.patterns import compiled

T = TypeVar("T")
Word = TypeVar("Word", bound=str)

A_FRACTION = "a fraction, such as 0.02 for 2%"


def refusal(name: str, wanted: str, value: object, advice: str = "") -> InputError:
    return InputError(f"{name} must be {wanted}, not {_described(value)}{advice}")


def fraction(name: str, value: object) -> float:
    if not (number := _finite(value)) >= 0:
        raise refusal(name, A_FRACTION, value)
    return number


def positive(name: str, value: object, noun: str = "a number") -> float:
    """`noun` gives the unit, as in "a number of seconds"."""
    if not (number := _finite(value)) > 0:
        raise refusal(name, f"{noun} above 0", value)
    return number


def count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise refusal(name, "a whole number above 0", value)
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(given := plain(value), int) or given not in (0, 1):
        raise refusal(name, "True or False", value)
    return bool(given)


def choice(name: str, value: object, choices: Collection[Word]) -> Word:
    for word in choices:
        if isinstance(value, str) and value == word:
            return word
    advice = nearest(value, choices) if isinstance(value, str) else ""
    raise refusal(name, f"one of {', '.join(choices)}", value, advice)


def regex(name: str, value: object) -> str:
    """The pattern's text. A compiled one keeps its flags."""
    if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        letters = "".join(c for c in "aimsx" if value.flags & re.RegexFlag[c.upper()])
        return f"(?{letters}){value.pattern}" if letters else value.pattern
    if not isinstance(value, str):
        raise refusal(name, "a regular expression", value)
    try:
        compiled(value)
    except ValueError as error:
        raise refusal(name, "a regular expression", value, f": {error}") from None
    return value


def instance(name: str, value: object, kind: type[T], advice: str = "") -> T:
    if not isinstance(value, kind):
        raise refusal(name, _one(kind), value, advice)
    return value


def list_of(name: str, values: object, kind: type[T], advice: str = "") -> list[T]:
    """From any collection. `advice` says how to come by an item."""
    wanted = f"a list of {kind.__name__}s"
    if isinstance(values, kind):
        raise refusal(name, wanted, values, "; put it in a list")
    if isinstance(values, Iterator):
        raise refusal(name, wanted, values, "; put list() around it")
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise refusal(name, wanted, values, advice)
    items = list(values)
    for index, item in enumerate(items):
        if not isinstance(item, kind):
            raise refusal(f"{name}[{index}]", _one(kind), item, advice)
    return items


def items_of(name: str, values: object, kind: type[T]) -> list[T]:
    """As `list_of`, for an argument that may be any iterable."""
    return list_of(name, list(values) if isinstance(values, Iterator) else values, kind)


def plain(value: object) -> object:
    """Python's own number for one of NumPy's. Anything else stays as it is."""
    return value.item() if hasattr(value, "item") and getattr(value, "ndim", 1) == 0 else value


def _finite(value: object) -> float:
    """NaN for anything else, which fails every comparison."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return math.nan
    with suppress(OverflowError):
        if math.isfinite(value):
            return float(value)
    return math.nan


def _described(value: object) -> str:
    """Never the whole of a large value: a run prints as megabytes."""
    if isinstance(value, str):
        return f"the text {reprlib.repr(value)}"
    if isinstance(value, PathLike):
        return "a path"
    if isinstance(value, int) and value.bit_length() > sys.float_info.max_exp:
        return "so large a number"
    if value is None or isinstance(value, Real):
        return str(value)
    return "bytes" if isinstance(value, bytes) else _one(type(value))


def _one(kind: type) -> str:
    return f"{'an' if kind.__name__[0] in 'AEIOaeio' else 'a'} {kind.__name__}"
