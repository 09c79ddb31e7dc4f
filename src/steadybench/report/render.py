"""Each kind of report in each format: "text", "markdown", "json" or "csv".

A format's writer is imported when it is asked for, since a command uses only one.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from shlex import quote
from typing import Any

from steadybench.model.change import Changes, Event
from steadybench.model.comparison import Comparison
from steadybench.model.ranking import open_first
from steadybench.model.run import Run
from steadybench.report import data, markup, wording
from steadybench.report.layers import layer_overheads
from steadybench.report.terminal import Line, Screen, joined


def render_run(run: Run, style: str, *, full: bool = False) -> str:
    return render_comparison(
        Comparison(run=run), style, with_results=True, full=full, judging=False
    )


def render_comparison(
    comparison: Comparison,
    style: str,
    *,
    with_results: bool = False,
    every_side: bool = False,
    judging: bool = True,
    chart: bool = False,
    full: bool = False,
    limit: int = markup.COMMENT_LIMIT,
) -> str:
    """`with_results` is for a run just measured; with `every_side` the base's are among them.

    Without `judging` nobody expected a verdict. Markdown stays within `limit` unless `full`.
    """
    match style:
        case "json":
            return data.strict_json(_document(comparison, with_results, every_side))
        case "csv" if with_results and not any(row.baseline for row in comparison.rows):
            return data.run_csv(comparison.run, comparison.rows)
        case "csv":
            return data.comparison_csv(comparison)
        case "markdown":
            from steadybench.report.markdown import comparison_markdown

            return comparison_markdown(
                comparison, None if full else limit, chart=chart, judging=judging
            )
    from steadybench.report.text import comparison_text

    return comparison_text(comparison, Screen.of_standard_output(), judging=judging)


def _document(comparison: Comparison, with_results: bool, every_side: bool) -> dict[str, Any]:
    run, document = comparison.run, comparison.to_json()
    if with_results:
        notes = list(dict.fromkeys([*run.notes, *comparison.notes]))
        document = run.to_json() | (document if comparison.rows else {}) | {"notes": notes}
        base = [comparison.base_run] if every_side and comparison.base_run else []
        if every_side or comparison.further_runs:
            document["results"] = [
                result.to_json() | {"variant": side.variant}
                for side in (*base, *comparison.new_runs)
                for result in side.results
            ]
    if cases := layer_overheads(run.results):
        document["layers"] = [case.to_json() for case in cases]
    return document


def render_changes(changes: Changes, style: str, *, full: bool = False, brief: bool = False) -> str:
    """Unless `full`, text shows each event's largest changes and Markdown fits a comment."""
    match style:
        case "json":
            return data.strict_json(changes.to_json())
        case "csv":
            return data.changes_csv(changes)
        case "markdown":
            from steadybench.report.events import events_markdown

            limit = None if full else markup.COMMENT_LIMIT
            return events_markdown(open_first(changes).events, limit)
    from steadybench.report.changes import changes_text

    return changes_text(open_first(changes), Screen.of_standard_output(), full=full, brief=brief)


def render_event(event: Event, style: str, *, full: bool = False, flags: str = "") -> str:
    """Text has all its changes, and the commands that act on it, each ending in `flags`."""
    changes = Changes(events=(event,))
    if style != "text":
        return render_changes(changes, style, full=full)
    from steadybench.report.changes import event_lines

    screen, steps = Screen.of_standard_output(), []
    if event.before.commit and event.after.commit not in (None, event.before.commit):
        steps.append((f"bisect --event {event.id}", "finds the commit"))
    if any(change.is_open_regression for change in event.changes):
        steps.append((f"changes {quote(event.name)} --accept {event.id} --note WHY", "accepts it"))
    if any(change.accepted is not None for change in event.changes):
        steps.append((f"amend reopen {event.id} --note WHY", "undoes its acceptance"))
    lines = event_lines(open_first(changes).events[0], screen, None)
    return joined(lines, screen.commands(steps, flags))


def render_table(key: str, entries: Sequence[Mapping[str, object]], style: str) -> str:
    """Any list of records. JSON is `{key: entries}`. In text the last column is the one to wrap."""
    columns = list(dict.fromkeys(column for entry in entries for column in entry))
    if style == "json":
        return data.strict_json({key: entries})
    if style == "csv":
        return data.table_csv(columns, entries) if entries else ""
    if not entries:
        return f"No {key}.\n"
    rows = [[_readable(column, entry.get(column)) for column in columns] for entry in entries]
    numeric = [any(type(entry.get(c)) in (int, float) for entry in entries) for c in columns]
    align = "".join(">" if is_number else "<" for is_number in numeric)
    if style == "markdown":
        pieces = (markup.Piece(markup.table_row(map(markup.prose, row)), 0, "rows") for row in rows)
        return markup.fit([markup.table(columns, align, pieces)], markup.COMMENT_LIMIT)
    lines = Screen.of_standard_output().table(columns, map(Line, rows), align[:-1])
    return "\n".join(lines) + "\n"


def _readable(column: str, value: object) -> str:
    if isinstance(value, datetime):
        return wording.instant(value)
    if column == "commit" and isinstance(value, str):
        return wording.short_hash(value)
    if value is None or isinstance(value, float):
        return wording.value(value)
    return data.cell_text(column, value)
