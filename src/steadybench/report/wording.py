"""Numbers and sentences that read the same in text and in Markdown."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from steadybench.model.change import Change, Changes, Event
from steadybench.model.comparison import Comparison, Row
from steadybench.model.result import Key, Result
from steadybench.model.text import counted
from steadybench.model.units import format_value
from steadybench.report.layers import LayerCase
from steadybench.report.scales import fitting

ABSENT = "-"
LIMITS = "the limits"  # what a row without a baseline was judged against
_COUNTED = ("improved", "inconclusive", "unchanged", "incomparable", "new")
JUDGED = ("regressed", "improved", "inconclusive", "unchanged")


def value(number: float | None, unit: str = "") -> str:
    return with_units(unit, number)[0]


def figures(unit: str, *numbers: float | None) -> list[str]:
    """Each number, and last the unit that fits them all."""
    factor, unit = fitting(unit, *numbers)
    scaled = (math.nan if number is None else number * factor for number in numbers)
    return [*(format_value(n) if math.isfinite(n) else ABSENT for n in scaled), unit]


def with_units(unit: str, *numbers: float | None) -> list[str]:
    *texts, unit = figures(unit, *numbers)
    return [text if text == ABSENT else f"{text} {unit}".rstrip() for text in texts]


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
    """The size, age, first day, first commit and event of an open regression."""
    if row.open_since is None:
        return []
    commit, date = row.open_since.commit, row.open_since.date
    old = "new" if date == now else age(date, now)
    origin = [short_hash(commit) if commit else ABSENT, row.open_event or ABSENT]
    return [percent(row.open_change), old, day(date), *origin]


def commit_range(before: str | None, after: str | None) -> str:
    return f"{short_hash(before)}..{short_hash(after)}"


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


def by_side(rows: Sequence[Row]) -> dict[str | None, list[Row]]:
    found: dict[str | None, list[Row]] = {}
    for row in rows:
        found.setdefault(row.variant, []).append(row)
    return found


def answer(comparison: Comparison, *, judging: bool = True) -> str:
    """The whole outcome in one line. Without `judging`, nobody expected a verdict."""
    rows, several = comparison.rows, bool(comparison.further_runs)
    base = [comparison.base_run] if comparison.of_commands and comparison.base_run else []
    outcomes: list[tuple[str, str | None, Key]] = [
        (result.status, run.variant if several or base else None, result.key)
        for run in (*base, *comparison.new_runs)
        for result in run.results
    ]
    if not base:
        outcomes += [(row.verdict, row.variant if several else None, row.key) for row in rows]
    statuses = Counter(status for status, *_ in set(outcomes))
    counts = (
        f"{statuses['ok']} measured, {statuses['failed']} failed, {statuses['missing']} missing"
    )
    if statuses["skipped"]:
        counts += f", {statuses['skipped']} skipped"
    sentences = []
    if comparison.measured_nothing and not statuses["ok"]:
        sentences.append("Nothing was measured.")
    elif judging and comparison.judged_nothing:
        sentences.append(f"Nothing was judged{'' if rows else ': there is no baseline yet'}.")
    if statuses["failed"] or statuses["missing"]:
        sentences.append("Incomplete.")
    for baseline, own in by_baseline(rows).items():
        sides = by_side(own) if several and not base else {None: own}
        sentences += [_against(baseline, side, members) for side, members in sides.items()]
        if theirs := sum(row.open_on_baseline for row in own):
            sentences.append(f"{counted(theirs, 'regression')} already open on {baseline}.")
    if still_open := {row.key for row in rows if row.is_open}:
        sentences.append(f"{counted(len(still_open), 'open regression')}.")
    if rows and not any(row.baseline for row in rows):
        sentences.append("There is no baseline yet.")
    return " ".join([*sentences, f"{counts}."])


def _against(baseline: str, side: str | None, rows: Sequence[Row]) -> str:
    verdicts = Counter[str](row.verdict for row in rows)
    if verdicts["regressed"]:
        lead = f"{verdicts['regressed']} regressed against"
    elif verdicts["inconclusive"]:
        lead = "No clear regression against"
    elif any(verdicts[word] for word in JUDGED):
        lead = f"No {'new ' if any(row.is_open for row in rows) else ''}regression against"
    else:
        lead = "Nothing could be compared with"
    others = ", ".join(f"{verdicts[word]} {word}" for word in _COUNTED if verdicts[word])
    sentence = f"{lead} {baseline or LIMITS}{f' ({others})' if others else ''}."
    return f"{side}: {sentence}" if side else sentence


def changes_answer(events: Sequence[Event]) -> str:
    if not events:
        return "No changes found."
    changes = [change for event in events for change in event.changes]
    still_open = len(Changes(events=tuple(events)).open_regressions)
    doubtful = sum(change.unconfirmed for change in changes)
    return (
        f"{counted(len(events), 'event')} with {counted(len(changes), 'change')}; "
        f"{counted(still_open, 'regression')} still open"
        + (f"; {counted(doubtful, 'change')} unconfirmed." if doubtful else ".")
    )


def event_summary(event: Event) -> str:
    verdicts = Counter(change.verdict for change in event.changes)
    counts = ", ".join(f"{verdicts[word]} {word}" for word in sorted(verdicts, reverse=True))
    return f"{counts} (unconfirmed)" if event.unconfirmed else counts


def event_facts(event: Event) -> list[tuple[str, str]]:
    before, after = event.before, event.after
    facts = [("Between", f"{instant(before.date)} and {instant(after.date)}")]
    if before.commit and before.commit == after.commit:
        facts.append(("Commit", f"{short_hash(after.commit)} in both runs"))
    elif before.commit or after.commit:
        facts.append(("Commits", commit_range(before.commit, after.commit)))
    if event.changes[0].kind == "drift":
        facts.append(("Drift", "the whole change between these two runs, whatever its steps"))
    return [*facts, ("Cause", event.cause)] if event.cause else facts


def change_state(change: Change) -> str:
    """A change's kind, and whether it is in doubt, accepted or over."""
    marks = [] if change.kind == "step" else [str(change.kind)]
    marks += ["unconfirmed"] * change.unconfirmed
    if change.accepted is not None:
        marks.append(f"accepted: {change.accepted}" if change.accepted else "accepted")
    elif not change.open and not change.unconfirmed:
        marks.append("since undone")
    return "; ".join(marks)


def change_names(changes: Sequence[Change]) -> dict[Change, str]:
    """Labels, with suite and machine wherever those alone tell two changes apart."""
    series = Counter(label for label, *_ in {(c.label, c.suite, c.machine) for c in changes})
    return {
        c: f"{c.suite}: {c.label} on {c.machine}" if series[c.label] > 1 else c.label
        for c in changes
    }
