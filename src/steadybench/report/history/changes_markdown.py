"""Changes in history, as Markdown."""

from collections.abc import Sequence

from steadybench.model.change import Change, Event
from steadybench.model.display_units import with_units
from steadybench.report.history.changes_wording import (
    change_names,
    change_state,
    changes_headline,
    event_facts,
    event_summary,
)
from steadybench.report.output import formatting
from steadybench.report.output.markup import Part, Piece, Tier, code, fit, prose, table, table_row

_LARGEST = 5  # changes of each event that are kept before the others of any event


def events_markdown(events: Sequence[Event], limit: int | None) -> str:
    answer = Piece(f"**{changes_headline(events)}**\n\n", Tier.ANSWER)
    return fit([answer, *map(_event, events)], limit)


def _event(event: Event) -> Part:
    title = f"### {prose(f'Event {event.id} in {event.name}: {event_summary(event)}')}\n\n"
    facts = "".join(f"- {name}: {prose(text)}\n" for name, text in event_facts(event))
    return event_table(event, f"{title}{facts}\n")


def event_table(event: Event, title: str) -> Part:
    names = change_names(event.changes)

    def piece(rank: int, change: Change) -> Piece:
        old, new = change.before.level, change.after.level
        levels = map(prose, with_units(change.unit, old, new))
        verdict = "; ".join(filter(None, [change.verdict, change_state(change)]))
        cells = [code(names[change]), *levels, formatting.step_change(change)]
        tier = Tier.NEWS if rank < _LARGEST else Tier.TABLE
        return Piece(table_row([*cells, prose(verdict)]), tier, "rows")

    header = ["Benchmark", "Before", "After", "Change", "Verdict"]
    pieces = (piece(rank, change) for rank, change in enumerate(event.changes))
    return table(header, "<>>><", pieces, title)
