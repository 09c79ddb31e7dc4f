"""Suspects, settled by measuring them again."""

import math
from collections.abc import Iterable

from msgspec import structs

from steadybench.judge.wording import direction, without_doubt
from steadybench.model.comparison import Comparison, Row, Verdict
from steadybench.model.notes.judging import Doubt, Judging
from steadybench.model.notes.kind import NoteKind
from steadybench.model.units import format_value
from steadybench.stats.noise import ROUNDING

SUSPECT = ("regressed", "improved", "inconclusive")


def confirmed(first: Comparison, again: Comparison, majority: Iterable[Row] = ()) -> Comparison:
    """`first`, with each suspect settled by what `again` judged: a later measurement.

    Of several, that is a middle one. `majority` judges the other middle one, or the same if their
    number is odd. Both must agree, to flag a row and to clear it.
    """
    second, most = ({(r.baseline, r.key): r for r in rows} for rows in (again.rows, majority))
    rows = (
        _settled(row, second.get((row.baseline, row.key)), most.get((row.baseline, row.key)))
        for row in first.rows
    )
    return structs.replace(first, rows=tuple(rows))


def may_be_settled(row: Row) -> bool:
    """Not where the doubt is about the history, which measuring now cannot change."""
    lasting = (Doubt.NOISY, Doubt.REVISITED, Judging.NO_SECOND_VALUE)
    return row.verdict in SUSPECT and not _says(row, *lasting)


def _settled(first: Row, second: Row | None, majority: Row | None) -> Row:
    """Both are held to the first one's resolution, which allowed for the whole run."""
    if second is None or first.verdict not in SUSPECT:
        return first
    if first.base is None or first.new is None or second.new is None:
        why = next(iter(second.notes), second.verdict)
        return _noted(first, first.verdict, Judging.NO_SECOND_VALUE(why=why))
    is_clear = second.verdict == (majority or second).verdict == "unchanged"
    if _says(first, Doubt.MEAN, Judging.MEAN_REGRESSED):
        return _cleared(first, second) if is_clear else _settled_by_verdict(first, second, majority)
    sign = math.copysign(1, first.new - first.base)
    moved = sign * (first.new - first.base)
    again = min(sign * (_as_for(first, row) - first.base) for row in (second, majority or second))
    bar, said = _bar(first, moved), _said(second)
    # One wild second value must not make a change of a first that had hardly moved.
    together = (moved + again) / 2 >= bar > 0 and moved >= bar / 2
    if (
        again >= bar
        and (first.verdict != "inconclusive" or together)
        and not _says(first, Doubt.HABIT)
    ):
        verdict = direction(sign > 0, first.lower_is_better)
        return _noted(first, verdict, Judging.MEASURED_AGAIN(values=said))
    if -again >= bar:
        return _unsure(first, Judging.ERRATIC, said)
    # One measurement must be back at the level. Several may lean the same way as the first.
    if is_clear and (majority or again < min(bar, moved) / 2):
        return _cleared(first, second)
    return _unsure(first, Judging.UNSURE_AGAIN, said)


def _as_for(first: Row, later: Row) -> float:
    """With a reference, a later value as it would have been on the machine of the first."""
    return (
        (later.new or 0.0) * (1 + (first.machine_change or 0)) / (1 + (later.machine_change or 0))
    )


def _settled_by_verdict(first: Row, second: Row, majority: Row | None) -> Row:
    """For a row that is suspected for its mean."""
    if first.verdict == second.verdict == (majority or second).verdict == "regressed":
        return _noted(first, "regressed", Judging.MEASURED_AGAIN(values="the same"))
    return _unsure(first, Judging.UNSURE_AGAIN, _said(second))


def _bar(row: Row, moved: float) -> float:
    if row.change is None:  # from a base of zero
        return moved / 2
    if row.resolution is None:
        return moved / 2 if row.verdict != "inconclusive" else math.inf
    return abs(row.base or 0) * row.resolution * (1 - ROUNDING)


def _cleared(first: Row, second: Row) -> Row:
    cleared = structs.replace(second, resolution=first.resolution)
    return _noted(cleared, "unchanged", Judging.DID_NOT_REPEAT(value=_said(first)))


def _unsure(first: Row, kind: NoteKind, said: str) -> Row:
    """Advice is given once."""
    if kind is Judging.UNSURE_AGAIN and first.verdict == "inconclusive":
        kind = Judging.MEASURED_AGAIN
    return _noted(first, "inconclusive", kind(values=said))


def _says(row: Row, *kinds: NoteKind) -> bool:
    return any(kind.is_kind_of(note) for kind in kinds for note in row.notes)


def _said(row: Row) -> str:
    return format_value(row.new or 0.0, row.unit) if row.change is None else f"{row.change:+.1%}"


def _noted(row: Row, verdict: Verdict, note: str) -> Row:
    notes = row.notes if verdict == "inconclusive" else without_doubt(row.notes)
    return structs.replace(row, verdict=verdict, notes=(*notes, note))
