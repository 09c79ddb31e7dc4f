"""Which commits to measure, and what to make of the answers. It measures nothing itself.

The search depends on nothing but the answers, so playing them back resumes it.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from msgspec import Struct, structs

from steadybench.model.bisection import Bisection, Purpose, Step
from steadybench.model.comparison import Row
from steadybench.model.result import Key

CHANGED = {"regressed", "improved"}
_MEASURED = {*CHANGED, "unchanged", "inconclusive"}
# A question that is asked again may take this many times the pairs.
_HARDER = 3
# How often a suspect that fails its confirmation sends the search back to check its answers.
_ROUNDS = 3


class Question(Struct, frozen=True, kw_only=True):
    purpose: Purpose
    base: str
    commit: str
    benchmarks: tuple[Key, ...] = ()  # empty: all that were selected
    threshold: float | None = None  # None: each benchmark's usual one
    effort: int = 1  # multiplies the most pairs


class Search:
    def __init__(self, ask: Callable[[Question], Step], threshold: float) -> None:
        self._answer = ask
        self._threshold = threshold
        self.steps: list[Step] = []

    def along(self, line: Sequence[str], benchmarks: tuple[Key, ...] = ()) -> Bisection:
        """Search a line of commits, each the parent of the next, from good to bad."""
        ends = self._ends(line[0], line[-1], benchmarks)
        found = Bisection(outcome="undecided", good=line[0], bad=line[-1], ends=ends)
        if changed := [row for row in ends if row.verdict in CHANGED]:
            return self._narrow(line, changed, found)
        verdicts = {row.verdict for row in ends}
        if "unchanged" in verdicts and not verdicts & {"inconclusive", "failed"}:
            return structs.replace(found, outcome="same")
        return found

    def _ends(self, good: str, bad: str, benchmarks: tuple[Key, ...]) -> tuple[Row, ...]:
        question = Question(purpose="ends", base=good, commit=bad, benchmarks=benchmarks)
        rows = self._ask(question).rows
        doubtful = tuple(row.key for row in rows if row.verdict == "inconclusive")
        if not doubtful or any(row.verdict == "regressed" for row in rows):
            return rows
        again = self._ask(structs.replace(question, benchmarks=doubtful, effort=_HARDER)).rows
        return tuple({row.key: row for row in (*rows, *again)}.values())

    def _narrow(self, line: Sequence[str], changed: list[Row], found: Bisection) -> Bisection:
        followed = max(changed, key=_clarity)
        # Whether each commit shows the change; None for one that cannot be measured.
        marks: dict[int, bool | None] = {0: False, len(line) - 1: True}
        outcome = "unconfirmed"
        for effort in (1, *[_HARDER] * (_ROUNDS - 1)):
            while (index := _next_probe(marks)) is not None:
                marks[index] = self._probe(line[0], line[index], followed, effort)
            low, high = _bounds(marks)
            rows = self._confirm(line[low], line[high], followed, changed, effort)
            found = structs.replace(
                found, followed=followed, rows=rows, suspects=tuple(line[low + 1 : high + 1])
            )
            if any(row.key == followed.key and row.verdict == followed.verdict for row in rows):
                outcome = "found" if high - low == 1 else "ambiguous"
                break
            # A wrong answer always ends up as one of the two bounds, so those are asked again.
            for index in {low, high} - {0, len(line) - 1}:
                del marks[index]
        return structs.replace(found, outcome=outcome)

    def _probe(self, good: str, commit: str, followed: Row, effort: int) -> bool | None:
        """Whether `commit` is nearer the bad level than the good one.

        With half the change as its threshold, `ab` stops as soon as either level is ruled out.
        """
        question = Question(
            purpose="probe",
            base=good,
            commit=commit,
            benchmarks=(followed.key,),
            threshold=_half_of(followed),
            effort=effort,
        )
        row = next(iter(self._ask(question).rows), None)
        if row is None or row.verdict not in _MEASURED:
            return None
        if row.change is None or not followed.change:
            return row.verdict == followed.verdict
        return row.change / followed.change > 0.5

    def _confirm(
        self, parent: str, commit: str, followed: Row, changed: list[Row], effort: int
    ) -> tuple[Row, ...]:
        """A fresh measurement, so that the luck which made a suspect cannot also convict it."""
        question = Question(
            purpose="confirm",
            base=parent,
            commit=commit,
            benchmarks=tuple(row.key for row in changed),
            threshold=min(self._threshold, _half_of(followed) or math.inf),
            effort=effort,
        )
        return self._ask(question).rows

    def _ask(self, question: Question) -> Step:
        self.steps.append(self._answer(question))
        return self.steps[-1]


def _half_of(row: Row) -> float | None:
    return abs(row.change) / 2 if row.change else None


def _clarity(row: Row) -> tuple[bool, float]:
    """Regressions first; then the change that stands furthest out of its noise."""
    if row.change is None or row.interval is None or row.interval[0] == row.interval[1]:
        return row.verdict == "regressed", math.inf
    return row.verdict == "regressed", abs(row.change) / (row.interval[1] - row.interval[0])


def _bounds(marks: dict[int, bool | None]) -> tuple[int, int]:
    high = min(index for index, mark in marks.items() if mark)
    return max(index for index, mark in marks.items() if mark is False and index < high), high


def _next_probe(marks: dict[int, bool | None]) -> int | None:
    """The middle of the widest untried stretch: commits that do not build come in runs."""
    low, high = _bounds(marks)
    tried = sorted(index for index in marks if low <= index <= high)
    start, end = max(pairwise(tried), key=lambda pair: pair[1] - pair[0])
    return (start + end) // 2 if end - start > 1 else None
