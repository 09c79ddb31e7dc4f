"""When two results are the same benchmark, and when they were launched alike."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from steadybench.model.result import Key
from steadybench.model.run import Run

# Upstream's results have this suite until suites were recorded.
_UNKNOWN_SUITE = "Unknown"

_REST = r"""[^\s:,;'"()<>|&]*"""
_PATH = re.compile(
    r"""(?:(?<![^\s=:,;'"(<>|&@])|(?<=-[IL]))"""  # where a word or an option's value begins
    rf"(?:~|\.\.?)?/{_REST}"
    rf"(?: \w[\w.-]*/{_REST})*"  # folders with a space in their name
)


def current_keys(runs: Sequence[Run]) -> dict[Key, Key]:
    """For each suite and label in `runs`, oldest first, those that the benchmark has now."""
    current: dict[Key, Key] = {}
    for run in reversed(runs):
        unseen = [result for result in run.results if (result.suite, result.label) not in current]
        current |= {result.key: result.key for result in unseen}
        for result in unseen:
            for former in result.former_labels:
                current.setdefault((result.suite, former), result.key)
    known = defaultdict(set)
    for (suite, label), key in current.items():
        if suite != _UNKNOWN_SUITE:
            known[label].add(key)
    for label, keys in known.items():
        if len(keys) == 1:
            current[_UNKNOWN_SUITE, label] = keys.pop()
    return current


@lru_cache(maxsize=1 << 14)
def arguments(command: tuple[str, ...]) -> tuple[str, ...]:
    """A command without its program, and with one word in place of every path."""
    return tuple(without_paths(argument) for argument in command[1:])


def without_paths(text: str) -> str:
    return _PATH.sub("PATH", text) if "/" in text else text


def same_arguments(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """A command that was not recorded, as in an import, matches any."""
    return old == new or not old or not new or arguments(old) == arguments(new)
