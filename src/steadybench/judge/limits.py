"""Hard bounds, which need no baseline."""

from msgspec import structs

from steadybench.judge.wording import notes_of, row_for, without_doubt
from steadybench.model.comparison import Row
from steadybench.model.notes.judging import Judging
from steadybench.model.result import Result
from steadybench.model.run import Run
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
    return structs.replace(row, verdict="regressed", notes=(note, *without_doubt(row.notes)))


def with_limits(rows: tuple[Row, ...], run: Run) -> tuple[Row, ...]:
    """A result beyond its limit gets a row even where there is no baseline."""
    beyond = {result.key: result for result in run.results if is_beyond_limit(result)}
    rows = rows or tuple(row_for(r, "", "new", notes=notes_of(r)) for r in beyond.values())
    return tuple(held_to_limit(row, beyond[row.key]) if row.key in beyond else row for row in rows)
