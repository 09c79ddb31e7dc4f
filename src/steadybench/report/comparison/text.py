"""The text report. Numbers come first in a row, so that long labels cannot push them apart."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from steadybench.model.comparison import Comparison, Row
from steadybench.model.display_units import ABSENT, figures
from steadybench.model.ranking import largest_first
from steadybench.model.result import Result
from steadybench.report.comparison.failures import problems
from steadybench.report.comparison.grouping import group_by
from steadybench.report.comparison.headline import LIMITS, headline
from steadybench.report.comparison.layer_overheads import (
    LAYER_LEGEND,
    layer_cells,
    layer_columns,
    layer_overheads,
)
from steadybench.report.comparison.layout import FLAGGED, Layout, Sweep, T, outside_sweeps
from steadybench.report.comparison.optional_columns import extra_columns
from steadybench.report.comparison.run_facts import facts
from steadybench.report.comparison.versus_writers import versus_paragraphs
from steadybench.report.output import formatting
from steadybench.report.output.terminal import SCREEN_LINES, VERDICT_STYLES, Line, Screen, joined

_SUMMARY_ROWS = 5


def comparison_text(
    comparison: Comparison, screen: Screen, *, judging: bool = True, full: bool = False
) -> str:
    layout = Layout(comparison, full=full)
    answer = screen.paragraph(headline(comparison, judging=judging), "bold")
    tables = [_verdicts(layout, name, rows, screen) for name, rows in layout.baselines.items()]
    if comparison.of_commands:
        tables = [_commands(layout, screen)]
    report = joined(
        answer,
        screen.facts(facts(comparison)),
        *_problems(layout, "failed", screen),
        *versus_paragraphs(layout.versus, screen),
        *chain.from_iterable(tables),
        _open(layout, screen),
        *_values(layout, screen),
        (line for text in layout.legend() for line in screen.paragraph(text)),
        *_profiles(layout, screen),
        *_problems(layout, "skipped", screen),
        _layers(layout.measured, screen),
    )
    if report.count("\n") <= SCREEN_LINES:
        return report
    return f"{report}\n{joined([*answer, *_closing_summary(layout, screen)])}"


def _closing_summary(layout: Layout, screen: Screen) -> Iterator[str]:
    """The worst failures and regressions again, for a report that is longer than a screen."""
    for problem in problems(layout, "failed")[:_SUMMARY_ROWS]:
        lead = f"  {len(problem.names)} failed: "
        yield from screen.paragraph(problem.reason.partition("\n")[0], "red", lead)
    regressed = largest_first(layout.comparison.rows, "regressed")
    width = max([9, *(len(formatting.row_change(row)) for row in regressed[:_SUMMARY_ROWS])])
    for row in regressed[:_SUMMARY_ROWS]:
        against = f" (against {row.baseline})" if len(layout.baselines) > 1 else ""
        lead = f"{formatting.row_change(row):>{width}}  "
        yield from screen.paragraph(layout.title(row) + against, "red", lead)
    if len(regressed) > _SUMMARY_ROWS:
        yield f"{'':{width}}  and {len(regressed) - _SUMMARY_ROWS} more, above"


def _profiles(layout: Layout, screen: Screen) -> Iterator[list[str]]:
    for profile in layout.profiles:
        from steadybench.report.diagnosis.profile import profile_text

        yield profile_text(profile, screen)


def _problems(layout: Layout, status: str, screen: Screen) -> Iterator[list[str]]:
    for problem in problems(layout, status):
        lead = f"{len(problem.names)} {status}: "
        lines = screen.paragraph(problem.reason, "red" if status == "failed" else "", lead)
        for name in problem.names:
            lines += screen.paragraph(name, lead="  - ")
        for output in problem.output.splitlines():
            lines += screen.paragraph(output.expandtabs(), "dim", lead="  | ")
        yield lines


def _line(layout: Layout, entry: Row | Result, numbers: Sequence[str], style: str = "") -> Line:
    marks = layout.marks(entry)
    name = layout.title(entry) + (f"  [{', '.join(marks)}]" if marks else "")
    return Line(
        [*numbers, name], style, [*map(str, layout.causes(entry)), *layout.own_notes(entry)]
    )


def _under_suites(lines: Iterable[tuple[str, Line]]) -> Iterator[Line]:
    by_suite = group_by(lines, lambda pair: pair[0])
    # Headings would only double a table in which most suites are a single benchmark.
    headed = 1 < len(by_suite) <= sum(map(len, by_suite.values())) / 2
    for suite, pairs in by_suite.items():
        members = [line for _, line in pairs]
        yield from [Line([suite]), *members] if headed else members


def _values(layout: Layout, screen: Screen) -> Iterator[Iterable[str]]:
    extras = extra_columns(layout, layout.unjudged)
    header = ["value", "unit", "spread", "samples", *extras, "benchmark"]

    def line(result: Result) -> Line:
        numbers = [*figures(result.unit, result.value), formatting.spread(result)]
        numbers.append(str(len(result.samples) or ABSENT))
        return _line(layout, result, numbers + [cell(result) for cell in extras.values()])

    def table(lines: Iterable[Line]) -> Iterable[str]:
        return screen.table(header, lines, "><".ljust(len(header) - 1, ">"))

    sweeps = layout.sweeps(layout.unjudged)
    if rest := outside_sweeps(sweeps, layout.unjudged):
        yield table(_under_suites((result.suite, line(result)) for result in rest))
    for sweep in sweeps:
        yield from _sweep(sweep, table(map(line, sweep.members)), screen)


def _verdicts(
    layout: Layout, baseline: str, rows: Sequence[Row], screen: Screen
) -> Iterator[Iterable[str]]:
    listed = list(filter(layout.is_listed, rows))
    extras, paired = extra_columns(layout, listed), any(row.pairs for row in rows)
    header = ["verdict", "base", "new", "unit", "change", "interval", *["pairs"] * paired]
    header += *extras, "benchmark"

    def line(row: Row) -> Line:
        values = figures(row.unit, row.base, row.new)
        if row.base_unit is not None:
            values = [
                formatting.value(row.base, row.base_unit),
                *figures(row.unit, row.new),
            ]
        numbers = [row.verdict, *values, formatting.row_change(row), formatting.interval(row)]
        numbers += [str(row.pairs or ABSENT)] * paired
        numbers += (cell(row) for cell in extras.values())
        return _line(layout, row, numbers, VERDICT_STYLES.get(row.verdict, ""))

    def table(lines: Sequence[Line]) -> Iterable[str]:
        return screen.table(header, lines, "<>><".ljust(len(header) - 1, ">")) if lines else ()

    sweeps = layout.sweeps(rows)
    rest = outside_sweeps(sweeps, listed)
    lines = [line(row) for verdict in FLAGGED for row in largest_first(rest, verdict)]
    lines += _under_suites((row.suite, line(row)) for row in rest if row.verdict not in FLAGGED)
    title = f"Against {baseline or LIMITS}"
    is_one_of_several = len(layout.baselines) > 1 or layout.versus
    heading = screen.paragraph(title, "bold") if is_one_of_several else []
    yield [*heading, *table(lines)]
    yield [line for text in layout.counted_lines(rows) for line in screen.paragraph(text, "yellow")]
    for sweep in sweeps:
        members = [line(row) for row in sweep.members if layout.is_listed(row)]
        if members or sweep.drawing:
            yield from _sweep(sweep, table(members), screen)


def _commands(layout: Layout, screen: Screen) -> Iterator[Iterable[str]]:
    from steadybench.report.comparison.command_table import command_table

    titles, commands = command_table(layout)
    lines = [_line(layout, one, cells, VERDICT_STYLES.get(cells[0], "")) for one, cells in commands]
    if lines:
        header = Line([*titles, "command"], "dim")
        yield screen.columns([header, *lines], "<".ljust(len(titles), ">"))
    for rows in layout.baselines.values():
        yield from (_curves(sweep, screen) for sweep in layout.sweeps(rows))


def _sweep(sweep: Sweep[T], table: Iterable[str], screen: Screen) -> Iterator[Iterable[str]]:
    yield [*screen.paragraph(sweep.title, "bold"), *table]
    yield _curves(sweep, screen)


def _curves(sweep: Sweep[T], screen: Screen) -> list[str]:
    return [*sweep.drawing, *(line for text in sweep.crossovers for line in screen.paragraph(text))]


def _open(layout: Layout, screen: Screen) -> Iterator[str]:
    if not layout.open:
        return
    now = layout.comparison.run.date
    lines = (
        Line([*formatting.open_cells(r, now), layout.open_title(r)], "red") for r in layout.open
    )
    yield from screen.paragraph("Open regressions, until they are fixed or accepted", "bold")
    yield from screen.table(
        ["change", "age", "since", "commit", "event", "benchmark"], lines, ">><<<"
    )


def _layers(results: Sequence[Result], screen: Screen) -> Iterator[str]:
    cases = layer_overheads(results)
    if not cases:
        return
    columns = layer_columns(cases)
    lines = ((case.suite, Line([*layer_cells(case, columns), case.case])) for case in cases)
    yield from screen.paragraph(f"Layer overheads. {LAYER_LEGEND}", "bold")
    yield from screen.table([*columns, "case"], _under_suites(lines), ">" * len(columns))
