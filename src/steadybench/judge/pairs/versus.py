"""Each implementation of a case against its first, from the ratios that its result has stored."""

from collections.abc import Sequence

from msgspec import structs

from steadybench.judge.pairs.compare import PairRule, judge_pairs
from steadybench.model.comparison import Row
from steadybench.model.paired import Paired
from steadybench.model.result import Result

MOST_PROCESSES = 20  # each of which gives a pair


def versus_rows(results: Sequence[Result], threshold: float) -> tuple[Row, ...]:
    pairs = pairs_of(results)
    rule = PairRule(threshold, MOST_PROCESSES, len(pairs))
    return tuple(versus_row(paired, rule) for paired in pairs)


def versus_row(paired: Paired, rule: PairRule) -> Row:
    own = paired.new and paired.new.implementation
    assert own
    row = judge_pairs(paired, rule, own.first)
    return structs.replace(row, variant=own.name, case=own.case)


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
            method="in-turn",
        )
        for one, own in known
        if not own.is_first and (one.suite, own.case) in firsts
    ]
