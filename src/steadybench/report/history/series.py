"""`history`: series over time, each with a small plot."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from steadybench.model.display_units import figures
from steadybench.model.metrics import median
from steadybench.model.text import counted
from steadybench.model.timeline import Timeline
from steadybench.report.history.changes_wording import change_state
from steadybench.report.output import formatting, json_csv
from steadybench.report.output.markup import (
    COMMENT_LIMIT,
    Piece,
    Tier,
    code,
    fit,
    prose,
    table,
    table_row,
)
from steadybench.report.output.terminal import Line, Screen
from steadybench.report.output.text_plots import sparkline

_BARS = 30
_FLAT_WITHIN = 0.1  # a plot spans at least this share of its top, so that noise looks small
_LATEST_CHANGES, _LATEST_RUNS = 3, 10
_HEADER = ["history", "runs", "least", "most", "latest", "unit", "benchmark"]
_COLUMNS = "name machine suite label unit date commit id value"


def render_history(timelines: Sequence[Timeline], style: str, *, full: bool = False) -> str:
    """Unless `full`, text and Markdown show only the latest changes of each series."""
    if style in ("json", "csv"):
        series = [timeline.to_json() for timeline in timelines]
        if style == "json":
            return json_csv.strict_json({"series": series})
        points = (one | point for one in series for point in one["points"])
        return json_csv.table_csv(_COLUMNS.split(), points)
    if not timelines:
        return "No run of that time has such a benchmark.\n"
    places = {one.label: place for place, one in reversed(list(enumerate(timelines)))}
    timelines = sorted(timelines, key=lambda timeline: places[timeline.label])
    lines = list(_lines(timelines, full))
    if style == "markdown":
        rows = (Piece(_markdown_row(line), Tier.TABLE, "series") for line in lines)
        header = [word.capitalize() for word in _HEADER]
        return fit([table(header, "<>>>><<", rows)], None if full else COMMENT_LIMIT)
    screen = Screen.of_standard_output()
    text = list(screen.columns([Line(_HEADER, "dim"), *lines], "<>>>><"))
    if len(timelines) == 1 or full:
        for timeline, line in zip(timelines, lines, strict=True):
            text += ["", *screen.paragraph(line.cells[-1], "bold"), *_runs(timeline, screen, full)]
    return "\n".join(text) + "\n"


def _lines(timelines: Sequence[Timeline], full: bool) -> Iterator[Line]:
    uses = Counter((timeline.name, timeline.label) for timeline in timelines)
    several = len({timeline.name for timeline in timelines}) > 1
    for one in timelines:
        where = [one.name] * several + [one.suite, one.machine] * (uses[one.name, one.label] > 1)
        numbers = figures(one.unit, min(one.values), max(one.values), one.values[-1])
        bars = sparkline(_condensed(one.values), _FLAT_WITHIN)
        name = f"{one.label}  [{', '.join(where)}]" if where else one.label
        is_open = any(change.is_open_regression for change in one.changes)
        cells = [bars, str(len(one.values)), *numbers, name]
        yield Line(cells, "red" if is_open else "", list(_changes(one, full)))


def _condensed(values: Sequence[float]) -> list[float]:
    """The median of each stretch of runs. The latest run has a bar to itself."""
    if len(values) <= _BARS:
        return list(values)
    edges = [(len(values) - 1) * bar // (_BARS - 1) for bar in range(_BARS)]
    return [*(median(values[start:end]) for start, end in pairwise(edges)), values[-1]]


def _changes(timeline: Timeline, full: bool) -> Iterator[str]:
    latest = timeline.changes[-_LATEST_CHANGES:]
    shown = [c for c in timeline.changes if full or c.is_open_regression or c in latest]
    if rest := len(timeline.changes) - len(shown):
        yield f"{counted(rest, 'earlier change')} (--full lists all)"
    for change in shown:
        before, after = change.before, change.after
        size = formatting.step_change(change)
        commits = f" in {formatting.commit_range(before.commit, after.commit)}" * bool(after.commit)
        if after.commit and before.commit == after.commit:
            commits = f" with no new commit ({formatting.short_hash(after.commit)})"
        states = ["open"] * change.is_open_regression + [change_state(change)]
        state = "; ".join(filter(None, states))
        yield (
            f"{formatting.day(after.date)}: {change.verdict} {size}{commits}, event {change.event}"
            + (f" [{state}]" if state else "")
        )


def _runs(timeline: Timeline, screen: Screen, full: bool) -> Iterator[str]:
    start = 0 if full else -_LATEST_RUNS
    *values, unit = figures(timeline.unit, *timeline.values[start:])
    lines = (
        Line([formatting.instant(night.date), value, unit, formatting.short_hash(night.commit)])
        for night, value in zip(timeline.nights[start:], values, strict=True)
    )
    return screen.table(["run", "value", "unit", "commit"], lines, "<><")


def _markdown_row(line: Line) -> str:
    bars, *numbers, name = line.cells
    notes = "".join(f"<br><sub>{prose(note)}</sub>" for note in line.notes)
    return table_row([code(bars), *map(prose, numbers), code(name) + notes])
