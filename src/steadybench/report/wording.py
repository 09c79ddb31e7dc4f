"""Numbers and sentences that read the same in text and in Markdown."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from steadybench.model.change import Change, Event
from steadybench.model.comparison import Comparison, Row
from steadybench.model.result import Result
from steadybench.model.text import counted
from steadybench.model.units import format_value
from steadybench.report.layers import LayerCase

ABSENT = "-"
_COUNTED = ("improved", "inconclusive", "unchanged", "incomparable", "new")
JUDGED = ("regressed", "improved", "inconclusive", "unchanged")


def value(number: float | None, unit: str = "") -> str:
    return format_value(number, unit) if number is not None and math.isfinite(number) else ABSENT


def percent(fraction: float | None, sign: str = "+") -> str:
    if fraction is None or not math.isfinite(hundredths := fraction * 100):
        return ABSENT
    style = "z.1f" if abs(hundredths) < 100 else ".0f" if abs(hundredths) < 1e7 else ".2g"
    return f"{hundredths:{sign}{style}}%"


def change(fraction: float | None, old: float | None, new: float | None) -> str:
    """A percentage, or "0 to 40" where the old value leaves none to give."""
    if fraction is None and old == 0 and new:
        return f"0 to {value(new)}"
    return percent(fraction)


def row_change(row: Row) -> str:
    return ABSENT if row.verdict == "incomparable" else change(row.change, row.base, row.new)


def interval(row: Row) -> str:
    if row.interval is None or not all(map(math.isfinite, row.interval)):
        return ""
    return f"{percent(row.interval[0])} to {percent(row.interval[1])}"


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


def short_hash(commit: str | None) -> str:
    return commit[:10] if commit else "unknown"


def layer_cells(case: LayerCase, columns: Sequence[str]) -> list[str]:
    cells = {
        entry.layer: value(entry.value, case.unit)
        + ("" if entry.overhead is None else f" ({percent(entry.overhead)})")
        for entry in case.values
    }
    return [cells.get(column, ABSENT) for column in columns]


def by_baseline(rows: Sequence[Row]) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in rows:
        found.setdefault(row.baseline, []).append(row)
    return found


def answer(comparison: Comparison) -> str:
    """The whole outcome in one line."""
    results, rows = comparison.run.results, comparison.rows
    statuses = Counter(result.status for result in results)
    failed = {result.key for result in results if result.status == "failed"}
    failed |= {row.key for row in rows if row.verdict == "failed"}
    missing = {row.key for row in rows if row.verdict == "missing"}
    counts = f"{statuses['ok']} measured, {len(failed)} failed, {len(missing)} missing"
    if statuses["skipped"]:
        counts += f", {statuses['skipped']} skipped"
    sentences = [_against(name, rows) for name, rows in by_baseline(rows).items()]
    return " ".join([*(["Incomplete."] if failed or missing else []), *sentences, f"{counts}."])


def _against(baseline: str, rows: Sequence[Row]) -> str:
    verdicts = Counter[str](row.verdict for row in rows)
    if verdicts["regressed"]:
        lead = f"{verdicts['regressed']} regressed against"
    elif verdicts["inconclusive"]:
        lead = "No clear regression against"
    elif any(verdicts[word] for word in JUDGED):
        lead = "No regression against"
    else:
        lead = "Nothing could be compared with"
    others = ", ".join(f"{verdicts[word]} {word}" for word in _COUNTED if verdicts[word])
    return f"{lead} {baseline}{f' ({others})' if others else ''}."


def changes_answer(events: Sequence[Event]) -> str:
    if not events:
        return "No changes found."
    changes = [change for event in events for change in event.changes]
    still_open = sum(change.open and change.verdict == "regressed" for change in changes)
    return (
        f"{counted(len(events), 'event')} with {counted(len(changes), 'change')}; "
        f"{counted(still_open, 'regression')} still open."
    )


def event_summary(event: Event) -> str:
    verdicts = Counter(change.verdict for change in event.changes)
    return ", ".join(f"{verdicts[word]} {word}" for word in sorted(verdicts, reverse=True))


def event_facts(event: Event) -> list[tuple[str, str]]:
    before, after = event.before, event.after
    facts = [("Between", f"{instant(before.date)} and {instant(after.date)}")]
    if before.commit or after.commit:
        facts.append(("Commits", f"{short_hash(before.commit)}..{short_hash(after.commit)}"))
    return [*facts, ("Cause", event.cause)] if event.cause else facts


def change_state(change: Change) -> str:
    """What else there is to say of a change: a drift, accepted, or over."""
    marks = ["drift"] if change.kind == "drift" else []
    if change.accepted is not None:
        marks.append(f"accepted: {change.accepted}" if change.accepted else "accepted")
    elif not change.open:
        marks.append("since undone")
    return "; ".join(marks)
