"""The `unchanged` rows that surely moved, though by less than the threshold."""

import math
from collections.abc import Sequence

from steadybench.model.comparison import Row

# A change below this share of the threshold is no news, however exactly it is known.
_LEAST_SHARE = 0.25
# A row is counted when zero lies (rows / rank) ** _TAIL_EXPONENT half-widths from its estimate.
# The tail of Student's t with four degrees of freedom falls with the fourth power, so at that
# distance chance alone is as unlikely among all the rows as it is at one half-width for one row.
_TAIL_EXPONENT = 1 / 4


def small_changes(rows: Sequence[Row], threshold: float, *, worse: bool) -> list[Row]:
    """Those that moved in one direction, the greatest first.

    Among hundreds of intervals a few exclude zero by chance. So, as in Benjamini and Hochberg's
    step-up procedure, a lone row must be much clearer than each of many that moved together.
    """
    moved = [
        row
        for row in rows
        if row.verdict == "unchanged"
        and row.change
        and abs(row.change) >= _LEAST_SHARE * threshold
        and ((row.change > 0) == row.lower_is_better) == worse
    ]
    moved.sort(key=_half_widths_from_zero, reverse=True)
    clear = (
        rank
        for rank, row in enumerate(moved, 1)
        if _half_widths_from_zero(row) > (len(rows) / rank) ** _TAIL_EXPONENT
    )
    return sorted(moved[: max(clear, default=0)], key=lambda row: -abs(row.change or 0))


def _half_widths_from_zero(row: Row) -> float:
    if row.interval is None or row.change is None:
        return 0
    half_width = abs(row.change - row.interval[row.change < 0])  # on the side of zero
    return abs(row.change) / half_width if half_width else math.inf
