"""Runs, comparisons and changes in each format: "text", "markdown", "json" or "csv".

A format's writer is imported when it is asked for, since a command uses only one.
"""

from shlex import quote

from steadybench.model.change import Changes, Event
from steadybench.model.comparison import Comparison
from steadybench.model.ranking import open_first
from steadybench.model.run import Run
from steadybench.model.secrets import masked
from steadybench.report.comparison.json_csv import comparison_csv, comparison_document, run_csv
from steadybench.report.history.changes_csv import changes_csv
from steadybench.report.output import markup
from steadybench.report.output.json_csv import strict_json
from steadybench.report.output.terminal import Screen, joined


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

    Without `judging` nobody expected a verdict. With `full` every row is listed, and Markdown
    may go past `limit`.
    """
    comparison = masked(comparison)
    rows = (*comparison.versus, *comparison.rows)
    match style:
        case "json":
            return strict_json(comparison_document(comparison, with_results, every_side))
        case "csv" if with_results and not any(row.baseline for row in rows):
            return run_csv(comparison.run, rows)
        case "csv":
            return comparison_csv(comparison, with_results)
        case "markdown":
            from steadybench.report.comparison.markdown import comparison_markdown

            return comparison_markdown(
                comparison, None if full else limit, chart=chart, judging=judging
            )
    from steadybench.report.comparison.text import comparison_text

    return comparison_text(comparison, Screen.of_standard_output(), judging=judging, full=full)


def render_changes(changes: Changes, style: str, *, full: bool = False, brief: bool = False) -> str:
    """Unless `full`, text shows each event's largest changes and Markdown fits a comment."""
    match style:
        case "json":
            return strict_json(changes.to_json())
        case "csv":
            return changes_csv(changes)
        case "markdown":
            from steadybench.report.history.changes_markdown import events_markdown

            limit = None if full else markup.COMMENT_LIMIT
            return events_markdown(open_first(changes).events, limit)
    from steadybench.report.history.changes_text import changes_text

    return changes_text(open_first(changes), Screen.of_standard_output(), full=full, brief=brief)


def render_event(event: Event, style: str, *, full: bool = False, flags: str = "") -> str:
    """Text has all its changes, and the commands that act on it, each ending in `flags`."""
    changes = Changes(events=(event,))
    if style != "text":
        return render_changes(changes, style, full=full)
    from steadybench.report.history.changes_text import event_lines

    screen, steps = Screen.of_standard_output(), []
    if event.before.commit and event.after.commit not in (None, event.before.commit):
        steps.append((f"bisect --event {event.id}", "finds the commit"))
    if any(change.is_open_regression for change in event.changes):
        steps.append((f"changes {quote(event.name)} --accept {event.id} --note WHY", "accepts it"))
    if any(change.accepted is not None for change in event.changes):
        steps.append((f"amend reopen {event.id} --note WHY", "undoes its acceptance"))
    lines = event_lines(open_first(changes).events[0], screen, None)
    return joined(lines, screen.commands(steps, flags))
