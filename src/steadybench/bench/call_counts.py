"""How often a timed call's functions call each other, counted by cProfile."""

from __future__ import annotations

import cProfile
import os
import re

from steadybench.bench.timing import untimed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from steadybench.bench.cases import Timed

_MOST_PAIRS = 10_000  # of callers and callees, so that the answer fits a line of the protocol
_OWN = os.path.dirname(__file__)  # noqa: PTH120
_METHOD = re.compile(r"<method '(.*)' of '(.*)' objects>")
_BUILT_IN = re.compile(r"<built-in (?:method|function) (?:builtins\.)?([\w.]+).*")


def calls_made(timed: Timed, iterations: int) -> list[tuple[str, str, float]]:
    """Callee, caller, and the calls in one iteration. What steadybench itself calls is left out."""
    profile = cProfile.Profile()
    for _ in range(iterations):
        untimed(timed.before)
        profile.runcall(timed.call)
        untimed(timed.after)
    counts: dict[tuple[str, str], int] = {}
    for caller in profile.getstats():
        for callee in caller.calls or ():
            if not (_is_own(caller.code) or _is_own(callee.code)):
                names = _name(callee.code), _name(caller.code) + _file(caller.code)
                counts[names] = counts.get(names, 0) + callee.callcount
    found = [(*names, count / iterations) for names, count in counts.items()]
    return found if len(found) <= _MOST_PAIRS else []


def _is_own(code: Any) -> bool:
    return not isinstance(code, str) and code.co_filename.startswith(_OWN)


def _name(code: Any) -> str:
    """Without a line or an address, which differ between the sides."""
    if isinstance(code, str):
        return _BUILT_IN.sub(r"\1", _METHOD.sub(r"\2.\1", code))
    return str(getattr(code, "co_qualname", code.co_name)).replace(".<locals>", "")


def _file(code: Any) -> str:
    return "" if isinstance(code, str) else f" ({code.co_filename.rpartition(os.sep)[2]})"
