"""Failed and skipped benchmarks, grouped by reason and output."""

from collections.abc import Iterator
from typing import NamedTuple

from steadybench.model.comparison import Comparison
from steadybench.model.notes.judging import PairJudging
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.text import without_colour
from steadybench.report.comparison.layout import Layout

_OUTPUT_LINES = 8
_OUTPUT_CHARACTERS = 1200


class Problem(NamedTuple):
    """Benchmarks that failed, or were skipped, in the same way."""

    reason: str
    output: str
    names: list[str]


def problems(layout: Layout, status: str) -> list[Problem]:
    """The benchmarks that were "failed" or "skipped", the commonest reason first."""
    groups: dict[tuple[str, str], list[str]] = {}
    for key, reason, output in _each(layout.comparison, status):
        groups.setdefault((reason, output), []).append(layout.name(key))
    found = [Problem(reason, output, names) for (reason, output), names in groups.items()]
    return sorted(found, key=lambda problem: -len(problem.names))


def _each(comparison: Comparison, status: str) -> Iterator[tuple[Key, str, str]]:
    """Key, reason and output of each. Where both of two sides fail alike, it is given once."""
    base, several = comparison.base_run, bool(comparison.further_runs)
    sides = [(_side(run, "new", ""), run) for run in comparison.new_runs]
    sides += [(_side(base, "base", PairJudging.BASE_SIDE(note="")), base)] if base else []
    if comparison.of_commands:  # whose names tell the side
        sides = [("", run) for _, run in sides]
    told: dict[Key, str] = {}
    alike = set() if several or comparison.of_commands else _on_both_sides(comparison, status)
    for own_side, run in sides:
        for result in run.results:
            side = "both sides: " if own_side and result.key in alike else own_side
            if result.status == status and (several or told.get(result.key) != _reason(result)):
                told[result.key] = _reason(result)
                output = output_end(result) if status == "failed" else ""
                yield result.key, side + _reason(result), output
    for row in () if comparison.of_commands else comparison.rows:
        if row.verdict == status and row.key not in told:
            told[row.key] = ""
            yield row.key, "; ".join(row.notes) or "no reason given", ""


def _on_both_sides(comparison: Comparison, status: str) -> set[Key]:
    """Those with the same reason on each, which is then no fault of the new side."""
    old, now = (
        {(one.key, _reason(one)) for one in run.results if one.status == status} if run else set()
        for run in (comparison.base_run, comparison.run)
    )
    return {key for key, _ in old & now}


def _side(run: Run, usual_name: str, usual_words: str) -> str:
    return usual_words if run.variant in (None, usual_name) else f"side {run.variant}: "


def _reason(result: Result) -> str:
    reason, code = result.reason or "no reason given", result.exit_code
    said = not code or f" {abs(code)}" in reason
    return reason if said else f"{reason} (exit code {code})"


def output_end(result: Result) -> str:
    lines = without_colour(result.output).rstrip().splitlines()
    return "\n".join(lines[-_OUTPUT_LINES:])[-_OUTPUT_CHARACTERS:]
