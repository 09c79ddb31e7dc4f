"""Implementations judged by rounds in one process, with a margin for what that cannot see.

Where a process puts code and data makes two copies of one function differ for as long as it lives.
`benchmarks/in_process.py --margins` measures by how much.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.pairs.compare import PairRule, can_stop
from steadybench.judge.pairs.versus import pairs_of, versus_row
from steadybench.model.comparison import Row
from steadybench.model.method_settings import CLOCK
from steadybench.model.notes.judging import PairJudging
from steadybench.model.paired import Paired
from steadybench.model.result import Result


class _Margin(NamedTuple):
    share: float
    nanoseconds: float


_BY_HOST = _Margin(0.015, 2.0)
_BY_DEVICE = _Margin(
    0.001, 64.0
)  # two steps of the events' clock, which no number of calls refines


def rows_of_one_process(results: Sequence[Result], rule: PairRule) -> tuple[Row, ...]:
    return tuple(_row(paired, rule) for paired in _pairs(results))


def can_stop_in_one_process(results: Sequence[Result], rule: PairRule) -> bool:
    return all(can_stop(paired, rule) for paired in _pairs(results))


def _row(paired: Paired, rule: PairRule) -> Row:
    row = versus_row(paired, rule, PairJudging.NEEDS_BUDGET)
    if row.verdict != "inconclusive":
        return row
    # Where the margin is most of the interval, more rounds would not settle it.
    bare = versus_row(structs.replace(paired, margin=0.0), rule, PairJudging.NEEDS_BUDGET)
    low, high = bare.interval or (-1.0, 1.0)
    if high - low > paired.margin:
        return row
    notes = (note for note in row.notes if not PairJudging.NEEDS_BUDGET.is_kind_of(note))
    return structs.replace(row, notes=(PairJudging.UNSEEN(margin=paired.margin), *notes))


def _pairs(results: Sequence[Result]) -> list[Paired]:
    return [
        structs.replace(one, margin=max(map(margin_of, (one.base, one.new))), method="in-turn")
        for one in pairs_of(results)
    ]


def margin_of(result: Result | None) -> float:
    if not (result and result.value):
        return 0.0
    if result.settings.get(CLOCK) == "device":
        return _BY_DEVICE.share + _BY_DEVICE.nanoseconds / result.value
    on_device = min(result.device_time or 0.0, result.value)
    on_host = _BY_HOST.share * (result.value - on_device) + _BY_HOST.nanoseconds
    return (on_host + _BY_DEVICE.share * on_device) / result.value
