"""Each implementation of a case against its first, from the ratios that its result has stored."""

from collections.abc import Sequence

from msgspec import structs

from steadybench.judge.pairs.compare import PairRule, can_stop, judge_pairs
from steadybench.judge.verdict import ruled_out, threshold_of
from steadybench.model.comparison import JUDGED, Row
from steadybench.model.notes.judging import Judging, PairJudging
from steadybench.model.notes.kind import Note
from steadybench.model.paired import Paired
from steadybench.model.result import Result
from steadybench.stats.paired import FIRST_LOOK, looks

_MOST_PROCESSES = 81  # each gives a pair
_OF_AB = PairJudging.TOO_FEW, PairJudging.NEEDS_TIME, PairJudging.NEEDS_PAIRS  # they name its flags


def versus_rows(results: Sequence[Result], threshold: float) -> tuple[Row, ...]:
    pairs = pairs_of(results)
    rule = PairRule(threshold, _MOST_PROCESSES, len(pairs))
    return tuple(versus_row(paired, rule, PairJudging.NEEDS_PROCESSES) for paired in pairs)


def is_decided(first: Result, other: Result, threshold: float, rows: int) -> bool:
    """Whether more processes are of no use to one of so many rows.

    A slow kind of launch slows both, so `unchanged` needs no more of them than a change does.
    """
    [paired], rule = pairs_of([first, other]), PairRule(threshold, _MOST_PROCESSES, rows)
    row = judge_pairs(paired, rule)
    (low, high), far = row.interval or (0.0, 0.0), ruled_out(threshold_of(other, threshold))
    # So far from 0, a look that was not planned adds next to nothing to the false alarms.
    if row.verdict in ("regressed", "improved") and (low > far or high < -far):
        return True
    is_look = (row.pairs or 0) >= FIRST_LOOK and row.pairs in looks(_MOST_PROCESSES)
    return can_stop(paired, rule) or (is_look and row.verdict == "unchanged")


def versus_row(paired: Paired, rule: PairRule, advice: PairJudging) -> Row:
    """`advice` says what would settle it."""
    own = paired.new and paired.new.implementation
    assert own
    row = judge_pairs(paired, rule, own.first)
    notes = (
        advice(pairs=row.pairs) if any(kind.is_kind_of(note) for kind in _OF_AB) else note
        for note in row.notes
    )
    method = row.method if row.verdict in JUDGED else None
    return structs.replace(
        row, variant=own.name, case=own.case, method=method, notes=tuple(map(_reworded, notes))
    )


def _reworded(note: str) -> str:
    """A table of implementations keeps their medians, since each line shares the first's."""
    if isinstance(note, Note) and note.kind is Judging.MEAN_SHOWN:
        return Judging.MEAN_JUDGED(**note.facts)
    return note


def pairs_of(results: Sequence[Result]) -> list[Paired]:
    """Without those whose first was not measured. A limit is for a series, not for its rival."""
    known = [(one, own) for one in results if (own := one.implementation)]
    firsts = {(one.suite, own.case): one for one, own in known if own.is_first}
    return [
        Paired(
            base=firsts[one.suite, own.case],
            new=structs.replace(one, limit=None),
            log_ratios=own.log_ratios,
            mean_shifts=own.mean_shifts,
            method="in-turn" if own.log_ratios else "alternate",
        )
        for one, own in known
        if not own.is_first and (one.suite, own.case) in firsts
    ]
