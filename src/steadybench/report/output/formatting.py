"""Values, percentages, dates and commits, written the same way in every report."""

import math
from datetime import UTC, datetime

from steadybench.model import units
from steadybench.model.change import Change
from steadybench.model.comparison import Row
from steadybench.model.display_units import ABSENT, with_units
from steadybench.model.result import Result
from steadybench.model.text import counted

# From this factor on, a change reads as one. Percentages mislead there: -64% undoes +180%.
LARGE_FACTOR = 1.5


def value(number: float | None, unit: str = "") -> str:
    return with_units(unit, number)[0]


def percent(fraction: float | None, sign: str = "+") -> str:
    if fraction is None or not math.isfinite(hundredths := fraction * 100):
        return ABSENT
    style = "z.1f" if abs(hundredths) < 100 else ".0f" if abs(hundredths) < 1e7 else ".2g"
    return f"{hundredths:{sign}{style}}%"


def bound(fraction: float) -> str:
    """A percentage that is rounded up, so that it claims no more than is known."""
    is_small = fraction < 1  # and so finite
    return percent(math.ceil(round(fraction * 1000, 6)) / 1000 if is_small else fraction, "")


def change(fraction: float | None, unit: str, lower_is_better: bool = True) -> str:
    """new / base - 1 as "+4.2%" or, once it is large, as "2.80x faster"."""
    if fraction is None or not is_large(fraction):
        return percent(fraction)
    return in_words(fraction, unit, lower_is_better)


def is_large(fraction: float) -> bool:
    """A change to zero, or to the other sign, has no factor."""
    return -1 < fraction < math.inf and round(_factor(fraction), 9) >= LARGE_FACTOR


def in_words(fraction: float, unit: str, lower_is_better: bool = True) -> str:
    """A change of any size above -100%, as a factor and its direction."""
    return f"{times(_factor(fraction))} {direction(fraction > 0, unit, lower_is_better)}"


def direction(has_risen: bool, unit: str, lower_is_better: bool) -> str:
    if is_speed(unit, lower_is_better):
        return "slower" if has_risen == lower_is_better else "faster"
    return "higher" if has_risen else "lower"


def is_speed(unit: str, lower_is_better: bool) -> bool:
    """Whether better means faster: a time that should fall, or a rate that should rise."""
    return units.is_time(unit) if lower_is_better else units.lower_is_better(unit) is False


def times(factor: float) -> str:
    """Three digits, as in "0.357x", "2.80x" and "128x"."""
    rounded = float(f"{factor:.3g}")
    if not 1e-3 <= rounded < 1e6:
        return f"{factor:.2g}x"
    return f"{factor:.{max(2 - math.floor(math.log10(rounded)), 0)}f}x"


def _factor(fraction: float) -> float:
    return max(1 + fraction, 1 / (1 + fraction))


def change_between(
    fraction: float | None, old: float | None, new: float | None, unit: str, lower_is_better: bool
) -> str:
    """As `change`, but "0 to 40" from zero, and never a factor between negative values."""
    if fraction is None and old == 0 and new:
        return f"0 to {value(new)}"
    return percent(fraction) if (old or 0) < 0 else change(fraction, unit, lower_is_better)


def row_change(row: Row) -> str:
    if row.verdict == "incomparable":
        return ABSENT
    return change_between(row.change, row.base, row.new, row.unit, row.lower_is_better)


def step_change(step: Change) -> str:
    old, new = step.before.level, step.after.level
    lower_is_better = (new > old) == (step.verdict == "regressed")
    return change_between(step.change, old, new, step.unit, lower_is_better)


def open_change(row: Row) -> str:
    return change_between(row.open_change, row.base or None, None, row.unit, row.lower_is_better)


def change_interval(
    fraction: float | None, ends: tuple[float, float] | None, unit: str, lower_is_better: bool
) -> str:
    """In the form of its change. Factors that point the change's way go without their word."""
    if ends is None or not all(map(math.isfinite, ends)):
        return ""
    if fraction is None or not is_large(fraction) or min(ends) <= -1:
        return " to ".join(map(percent, ends))
    if all(end * fraction > 0 for end in ends):
        return " to ".join(map(times, sorted(map(_factor, ends))))
    return " to ".join(in_words(end, unit, lower_is_better) for end in ends)


def interval(row: Row) -> str:
    fraction = None if (row.base or 0) < 0 else row.change
    return change_interval(fraction, row.interval, row.unit, row.lower_is_better)


def spread(result: Result) -> str:
    """The standard deviation, as a share of the value."""
    samples, deviation = result.samples, result.stddev
    if len(samples) > 1:
        mean = sum(samples) / len(samples)
        deviation = math.hypot(*(x - mean for x in samples)) / math.sqrt(len(samples) - 1)
    if deviation is None or not result.value:
        return ABSENT
    return percent(deviation / abs(result.value), "")


def instant(date: datetime) -> str:
    return f"{date.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def day(date: datetime) -> str:
    return f"{date.astimezone(UTC):%Y-%m-%d}"


def age(date: datetime, now: datetime) -> str:
    minutes = max(int((now - date).total_seconds()) // 60, 0)
    if minutes < 60:
        return counted(minutes, "minute")
    # A nightly run that started a little early is still a whole day later.
    days = round(minutes / 1440)
    return counted(minutes // 60, "hour") if minutes < 1380 else counted(days, "day")


def open_cells(row: Row, now: datetime) -> list[str]:
    """The size, age, first day, first commit and event of an open regression.

    Its size is that of all its steps, while the age, day and commit are those of the first.
    """
    if row.open_since is None:
        return []
    commit, date = row.open_since.commit, row.open_since.date
    old = "new" if date == now else age(date, now)
    origin = [short_hash(commit) if commit else ABSENT, row.open_event or ABSENT]
    steps = f" in {row.open_steps} steps" * (row.open_steps > 1)
    return [open_change(row) + steps, old, day(date), *origin]


def commit_range(before: str | None, after: str | None) -> str:
    return f"{short_hash(before)}..{short_hash(after)}"


def short_hash(commit: str | None) -> str:
    return commit[:10] if commit else "unknown"
