"""Suspects, settled by a second measurement."""

import math

from msgspec import structs

from steadybench.judge.wording import direction
from steadybench.model.comparison import Comparison, Row, Verdict
from steadybench.model.units import format_value
from steadybench.stats.noise import ROUNDING


def confirmed(first: Comparison, again: Comparison) -> Comparison:
    """`first`, with each suspect settled by its second measurement, which `again` judged."""
    second = {(row.baseline, row.key): row for row in again.rows}
    rows = (_settled(row, second.get((row.baseline, row.key))) for row in first.rows)
    return structs.replace(first, rows=tuple(rows))


def _settled(first: Row, second: Row | None) -> Row:
    """Both are held to the first one's resolution, which allowed for the whole run."""
    if second is None or first.verdict not in ("regressed", "improved", "inconclusive"):
        return first
    if first.base is None or first.new is None or second.new is None:
        why = second.notes[0] if second.notes else second.verdict
        return _noted(first, first.verdict, f"a second measurement gave no value: {why}")
    sign = math.copysign(1, first.new - first.base)
    moved, again = (sign * (value - first.base) for value in (first.new, second.new))
    bar = abs(first.base) * (first.resolution or 0) * (1 - ROUNDING) or moved / 2
    said = _said(second)
    # One wild second value must not make a change of a first that had hardly moved.
    together = (moved + again) / 2 >= bar > 0 and moved >= bar / 2
    if again >= bar and (first.verdict != "inconclusive" or together):
        verdict = direction(sign > 0, first.lower_is_better)
        notes = first.notes[1:] if first.verdict == "inconclusive" else first.notes
        return _noted(structs.replace(first, notes=notes), verdict, f"measured again: {said}")
    if again >= min(bar, moved) / 2:
        advice = "" if first.verdict == "inconclusive" else "; `steadybench ab` would settle it"
        return _noted(first, "inconclusive", f"measured again: {said}{advice}")
    note = f"a first measurement of {_said(first)} did not repeat"
    if -again >= bar:
        return _noted(first, "inconclusive", f"measured again: {said}; it is erratic")
    notes = second.notes[1:] if second.verdict == "inconclusive" else second.notes
    cleared = structs.replace(second, resolution=first.resolution, notes=notes)
    return _noted(cleared, "unchanged", note)


def _said(row: Row) -> str:
    return format_value(row.new or 0.0, row.unit) if row.change is None else f"{row.change:+.1%}"


def _noted(row: Row, verdict: Verdict, note: str) -> Row:
    return structs.replace(row, verdict=verdict, notes=(*row.notes, note))
