"""What can go wrong, and the exit code that says so."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import IntEnum


class ExitCode(IntEnum):
    OK = 0
    REGRESSION = 1
    BAD_INPUT = 2
    FAILURE = 3


class InputError(Exception):
    """Bad usage or input. The message names the cause and the place, and is all the user sees."""


class FormatError(InputError):
    """Output that cannot be read: bad input to `import`, a failed benchmark in `run`."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A clause for the end of a message that offers the closest spelling, or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[close[0]]!r}?" if close else ""
