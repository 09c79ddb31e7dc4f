"""Changes in history, as text. What is open comes first."""

from collections.abc import Iterator, Sequence

from steadybench.model.change import Change, Changes, Event
from steadybench.model.display_units import figures
from steadybench.model.text import counted
from steadybench.report.history.changes_wording import (
    change_names,
    change_state,
    changes_headline,
    event_facts,
    event_summary,
)
from steadybench.report.output import formatting
from steadybench.report.output.terminal import SCREEN_LINES, VERDICT_STYLES, Line, Screen, joined

CHANGES_SHOWN = 10
# In a brief report, this many events get a few rows each, and this many more a line.
_TOLD, _ROWS_TOLD, _LISTED = 3, 5, 25


def changes_text(changes: Changes, screen: Screen, *, full: bool, brief: bool = False) -> str:
    """A `brief` one stays within two screens."""
    answer, events = (
        screen.paragraph(changes_headline(changes.events), "bold"),
        changes.events,
    )
    if not brief or full or len(events) <= _TOLD + _LISTED:
        most = None if full else CHANGES_SHOWN
        whole = joined(answer, *(event_lines(event, screen, most) for event in events))
        if not brief or full or whole.count("\n") <= 2 * SCREEN_LINES:
            return whole
    told = [event_lines(event, screen, _ROWS_TOLD) for event in events[:_TOLD]]
    for count in range(_LISTED, -1, -1):
        report = joined(answer, *told, _listed(events[_TOLD:], count, screen))
        if report.count("\n") < 2 * SCREEN_LINES:
            break
    return report


def event_lines(event: Event, screen: Screen, most: int | None) -> list[str]:
    title = f"Event {event.id} in {event.name}: {event_summary(event)}"
    return [
        *screen.paragraph(title, "bold"),
        *screen.facts(event_facts(event), "  "),
        *change_lines(event, screen, most),
    ]


def change_lines(event: Event, screen: Screen, most: int | None) -> list[str]:
    def line(change: Change) -> Line:
        old, new, state = change.before.level, change.after.level, change_state(change)
        numbers = [
            *figures(change.unit, old, new),
            formatting.step_change(change),
        ]
        name = names[change] + (f"  [{state}]" if state else "")
        return Line([f"  {change.verdict}", *numbers, name], VERDICT_STYLES[change.verdict])

    shown, names = event.changes[:most], change_names(event.changes)
    header = ["  verdict", "before", "after", "unit", "change", "benchmark"]
    lines = list(screen.table(header, map(line, shown), "<>><>"))
    if rest := len(event.changes) - len(shown):
        are_alike = len({change.is_open_regression for change in event.changes}) == 1
        noun = "smaller change" if are_alike else "other change"
        lines.append(f"  and {counted(rest, noun)} (--full lists all)")
    return lines


def _listed(events: Sequence[Event], count: int, screen: Screen) -> Iterator[str]:
    def line(event: Event) -> Line:
        first, still_open = event.changes[0], sum(c.is_open_regression for c in event.changes)
        size = formatting.step_change(first)
        state = change_state(first)
        name = first.label + (f"  [{state}]" if state else "")
        counts = [str(still_open), str(len(event.changes))]
        return Line([event.id, formatting.day(event.after.date), event.name, *counts, size, name])

    header = ["event", "date", "name", "open", "changes", "greatest", "benchmark"]
    if events[:count]:
        yield from screen.table(header, map(line, events[:count]), "<<<>>>")
    more = ""
    if rest := events[count:]:
        with_open = sum(any(c.is_open_regression for c in event.changes) for event in rest)
        more = f"And {counted(len(rest), 'more event')}, {with_open} with something open. "
    yield from screen.paragraph(f"{more}`show EVENT` shows one; --full, --since or --filter, more.")
