"""The flags by which a program that times itself runs only some of its cases, and briefly."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

Command = tuple[str, ...]


class Length(NamedTuple):
    """Of one case in one launch."""

    seconds: float  # of all repetitions together
    repetitions: int

    @property
    def each(self) -> str:
        """The seconds of a repetition, without an exponent."""
        return f"{self.seconds / self.repetitions:.6f}"


class CaseFlags(NamedTuple):
    """Each function gives a command that overrides what the user's own says of the matter."""

    only: Callable[[Command, Sequence[str]], Command]  # the cases of these names
    lasting: Callable[[Command, Length], Command] | None = None
    name_of: Callable[[str], str] = str  # of the case that prints this label
    shortest: float = 0.01  # seconds for which it still times a case well
    usual: float = 0.5  # seconds for which it times a case by default


def literal(name: str) -> str:
    """As a regular expression of POSIX, Go or Rust."""
    return re.sub(r"[.\[()*+?{|^$\\]", r"\\\g<0>", name)


def any_of(names: Sequence[str]) -> str:
    return f"^({'|'.join(map(literal, names))})$"
