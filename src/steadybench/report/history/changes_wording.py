"""The words for events and their changes, which text, Markdown and the site share."""

from collections import Counter
from collections.abc import Sequence

from steadybench.model.change import Change, Changes, Event
from steadybench.model.text import counted
from steadybench.report.output import formatting


def changes_headline(events: Sequence[Event]) -> str:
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
    facts = [("Between", f"{formatting.instant(before.date)} and {formatting.instant(after.date)}")]
    if before.commit and before.commit == after.commit:
        facts.append(("Commit", f"{formatting.short_hash(after.commit)} in both runs"))
    elif before.commit or after.commit:
        facts.append(("Commits", formatting.commit_range(before.commit, after.commit)))
    if event.changes[0].kind == "drift":
        facts.append(("Drift", "the whole change between these two runs, whatever its steps"))
    return [*facts, ("Differs", event.cause)] if event.cause else facts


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
