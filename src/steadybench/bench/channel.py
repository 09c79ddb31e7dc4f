"""The two streams of the serve protocol."""

from __future__ import annotations

import json
import os

TAKES = frozenset({"renew", "values", "check", "end", "apart", "preload", "trace", "calls", "stay"})
_OF = "of="
_MOST_ITERATIONS = 2**30


class Request:
    def __init__(self, line: str, cases: int) -> None:
        index, iterations, *self.words = line.split()
        self.index, self.iterations = int(index), int(iterations)
        self.implementation: str | None = None
        if self.words and self.words[-1].startswith(_OF):
            self.implementation = _decoded(self.words.pop()[len(_OF) :])
        is_known = TAKES.issuperset(self.words) or self.words[0] == "preload"
        if not (is_known and 0 <= self.index < cases and 1 <= self.iterations <= _MOST_ITERATIONS):
            raise ValueError(line)


def _decoded(name: str) -> str:
    if "%" not in name:
        return name
    from urllib.parse import unquote

    return unquote(name)


class Channel:
    """The protocol's alone: what the user's code prints, from C too, goes to standard error."""

    def __init__(self) -> None:
        self._requests, self._answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
        self._cases = 0
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def list_cases(self, listed: list[dict[str, object]]) -> None:
        self._cases = len(listed)
        self.send(listed)

    def receive(self) -> Request | None:
        """None at the end of the input."""
        for line in self._requests:
            try:
                return Request(line, self._cases)
            except ValueError:
                self.send({"error": f"{line.strip()!r:.80} is not a request"})
        return None

    def send(self, answer: object, end: str = "\n") -> None:
        print(json.dumps(answer), end=end, file=self._answers, flush=True)

    def end_line(self) -> None:
        print(file=self._answers, flush=True)
