"""What reports say of `noisy` and `inconclusive` rows: how much may hide, and what would tell."""

from collections.abc import Iterable, Sequence

from steadybench.model.comparison import Row
from steadybench.model.metrics import median
from steadybench.model.notes.building import Lost
from steadybench.model.notes.judging import Doubt, Judging, PairJudging
from steadybench.model.notes.kind import Note, NoteKind
from steadybench.model.notes.measuring import Measuring
from steadybench.report.output import formatting

_AB = "`steadybench ab`"


def bounds(rows: Iterable[Row]) -> list[float]:
    """For each row with an interval, the greatest change that it leaves possible."""
    return [max(map(abs, row.interval)) for row in rows if row.interval]


def noisy_line(rows: Iterable[Row]) -> str:
    """The one line that stands for all the noisy ones among `rows`. Empty if there are none."""
    noisy = [row for row in rows if row.verdict == "noisy"]
    if not noisy:
        return ""
    size = ""
    if known := bounds(noisy):
        usual, worst = formatting.bound(median(known)), formatting.bound(max(known))
        size = f" of up to {usual}" + f" in a typical row, and {worst} at worst" * (usual != worst)
    why = "so short a history" if _all_have(noisy, Doubt.FEW_RUNS) else "noise"
    return (
        f"{len(noisy)} noisy: no change is seen, but {why} could hide one{size}; "
        f"{remedy(noisy)} would settle it."
    )


def remedy(rows: Sequence[Row]) -> str:
    """What would settle all of these noisy or inconclusive rows, as the subject of a sentence."""
    if any(row.pairs is not None for row in rows):
        if any(kind.is_kind_of(note) for row in rows for note in row.notes for kind in Lost):
            return "seeing to it that the difference reaches the benchmark"
        if _all_have(rows, Measuring.SELF_TIMED):
            return "a fixed number of iterations"
        if _all_have(rows, PairJudging.NEEDS_TIME):
            return "a larger --budget"
        if _all_have(rows, PairJudging.NEEDS_PAIRS):
            return "a larger --max-pairs"
        return "a larger --budget and --max-pairs"
    if _all_have(rows, Doubt.FEW_RUNS):
        # A note from a file that another release wrote may lack the number.
        known = (note.facts.get("enough") for note in rows[0].notes if isinstance(note, Note))
        return f"a history of {next(filter(None, known), 'more')} runs, or {_AB},"
    verdicts = {row.verdict for row in rows}
    if verdicts == {"noisy"}:
        return f"{_AB}, or runs with --reference,"
    return _AB if "noisy" in verdicts else f"another run, or {_AB},"


def own_notes(row: Row) -> Iterable[str]:
    """A row's notes, less those that `noisy_line` speaks for."""
    told = (Doubt.FEW_RUNS, Doubt.NOISY) if row.verdict == "noisy" else ()
    kept = (note for note in row.notes if not any(kind.is_kind_of(note) for kind in told))
    return (_with_open_size(note, row) for note in kept)


def _with_open_size(note: str, row: Row) -> str:
    """The note has a percentage, which must not differ from the table of open regressions."""
    if not (
        Judging.OPEN_ON_BASELINE.is_kind_of(note) and formatting.is_large(row.open_change or 0)
    ):
        return note
    return note.replace(f" of {row.open_change:+.1%}", f" ({formatting.open_change(row)})")


def _all_have(rows: Iterable[Row], kind: NoteKind) -> bool:
    return all(any(map(kind.is_kind_of, row.notes)) for row in rows)
