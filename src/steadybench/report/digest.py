"""A comparison arranged for reading: names, marks, shared notes, and failures in groups."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from steadybench.model.change import Change
from steadybench.model.comparison import Comparison, Row
from steadybench.model.result import Key, Result
from steadybench.model.text import without_colour
from steadybench.report import wording

# An "unchanged" that would have missed a change of this size promises less than readers assume.
POOR_RESOLUTION = 0.10
_SHARED_FROM = 3  # rows with the same note, from which it is said once
_OUTPUT_LINES = 8
_OUTPUT_CHARACTERS = 1200
# The verdicts that call for attention, in the order in which they are shown.
FLAGGED = ("regressed", "inconclusive", "improved", "missing")


class Problem(NamedTuple):
    """Benchmarks that failed, or were skipped, in the same way."""

    reason: str
    output: str
    names: list[str]


class Digest:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.results = {result.key: result for result in comparison.run.results}
        self.measured = [r for r in comparison.run.results if r.status == "ok"]
        shown = [row for row in comparison.rows if row.verdict not in ("failed", "skipped")]
        self.baselines = wording.by_baseline(shown)
        keys = {*self.results, *(row.key for row in comparison.rows)}
        self._suites_with = Counter(label for _, label in keys)
        self._mixed_methods = len({row.method for row in shown} - {None}) > 1
        entries: Sequence[Row | Result] = shown or self.measured
        uses = Counter(note for entry in entries for note in self._notes(entry))
        self._uses = {note: count for note, count in uses.items() if count >= _SHARED_FROM}
        # A note on every row that has two values needs no mark beside each.
        compared = [row for row in shown if row.verdict in wording.JUDGED] or entries
        common = Counter(note for entry in compared for note in self._notes(entry))
        partial = (n for n, count in self._uses.items() if not common[n] == count == len(compared))
        self._everywhere = "All rows" if len(compared) == len(entries) else "All compared rows"
        self._numbers = {note: number for number, note in enumerate(partial, 1)}

    def name(self, key: Key) -> str:
        """The label, with its suite where another suite has the same label."""
        suite, label = key
        return f"{suite}: {label}" if self._suites_with[label] > 1 else label

    def marks(self, entry: Row | Result) -> list[str]:
        """Short words for beside a name. `legend` explains them."""
        result = self.results.get(entry.key)
        marks = ["unsettled"] if result and not result.settled else []
        if isinstance(entry, Row):
            if self._is_coarse(entry):
                marks.append(f"resolution {wording.percent(entry.resolution, '')}")
            if self._mixed_methods and entry.method:
                marks.append(entry.method)
        return marks + [f"note {n}" for n in map(self._numbers.get, self._notes(entry)) if n]

    def own_notes(self, entry: Row | Result) -> list[str]:
        return [note for note in self._notes(entry) if note not in self._uses]

    def legend(self) -> list[str]:
        lines = [
            f"Note {self._numbers[note]} ({count} rows): {note}"
            if note in self._numbers
            else f"{self._everywhere}: {note}"
            for note, count in self._uses.items()
        ]
        if count := sum(not result.settled for result in self.measured):
            lines.append(f"Unsettled ({count}): the launches still disagreed when measuring ended.")
        if count := sum(map(self._is_coarse, self.comparison.rows)):
            lines.append(
                f"Poor resolution ({count}): a change smaller than the one shown "
                "would not have been flagged."
            )
        return lines

    def problems(self, status: str) -> list[Problem]:
        """The benchmarks that were "failed" or "skipped", the commonest reason first."""
        groups: dict[tuple[str, str], list[str]] = {}
        for key, reason, output in self._problems(status):
            groups.setdefault((reason, output), []).append(self.name(key))
        problems = [Problem(reason, output, names) for (reason, output), names in groups.items()]
        return sorted(problems, key=lambda problem: -len(problem.names))

    def _problems(self, status: str) -> Iterator[tuple[Key, str, str]]:
        base = self.comparison.base_run
        sides = {"": self.comparison.run.results, "base side: ": base.results if base else ()}
        told = set()
        for side, results in sides.items():
            for result in results:
                if result.status == status and result.key not in told:
                    told.add(result.key)
                    output = output_end(result) if status == "failed" else ""
                    yield result.key, side + _reason(result), output
        for row in self.comparison.rows:
            if row.verdict == status and row.key not in told:
                told.add(row.key)
                yield row.key, "; ".join(row.notes) or "no reason given", ""

    def _notes(self, entry: Row | Result) -> Iterable[str]:
        result = self.results.get(entry.key)
        notes = (*entry.notes, *(result.notes if result else ()))
        marked = result is not None and not result.settled
        return dict.fromkeys(n for n in notes if not (marked and n.startswith("unsettled:")))

    def _is_coarse(self, row: Row) -> bool:
        poor = max(POOR_RESOLUTION, 2 * self.comparison.threshold)
        return row.verdict == "unchanged" and poor < (row.resolution or 0) < math.inf


def _reason(result: Result) -> str:
    reason, code = result.reason or "no reason given", result.exit_code
    said = not code or f" {abs(code)}" in reason
    return reason if said else f"{reason} (exit code {code})"


def output_end(result: Result) -> str:
    lines = without_colour(result.output).rstrip().splitlines()
    return "\n".join(lines[-_OUTPUT_LINES:])[-_OUTPUT_CHARACTERS:]


def largest_first(rows: Iterable[Row], verdict: str) -> list[Row]:
    """The rows with one verdict. A change from zero counts as the largest."""
    chosen = (row for row in rows if row.verdict == verdict)
    return sorted(chosen, key=lambda row: -math.inf if row.change is None else -abs(row.change))


def change_names(changes: Sequence[Change]) -> dict[Change, str]:
    """Labels, with suite and machine wherever those alone tell two changes apart."""
    series = Counter(label for label, *_ in {(c.label, c.suite, c.machine) for c in changes})
    return {
        c: f"{c.suite}: {c.label} on {c.machine}" if series[c.label] > 1 else c.label
        for c in changes
    }
