"""Hard bounds, which need no baseline."""

from msgspec import structs

from steadybench.model.comparison import Row
from steadybench.model.notes.judging import Judging
from steadybench.model.result import Result
from steadybench.model.units import format_value
from steadybench.stats.noise import ROUNDING


def is_beyond_limit(result: Result) -> bool:
    if result.limit is None or result.value is None:
        return False
    excess = (result.value - result.limit) * (1 if result.lower_is_better else -1)
    return excess > ROUNDING * abs(result.limit)


def held_to_limit(row: Row, result: Result) -> Row:
    """`row`, as `regressed` if `result`, its new side, is beyond its limit."""
    if not is_beyond_limit(result):
        return row
    value, limit = (format_value(v or 0.0, result.unit) for v in (result.value, result.limit))
    note = Judging.BEYOND_LIMIT(value=value, limit=limit)
    return structs.replace(row, verdict="regressed", notes=(note, *row.notes))
