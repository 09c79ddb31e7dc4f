"""The text report. Numbers come first in a row, so that long labels cannot push them apart."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from steadybench.model.comparison import Comparison, Row
from steadybench.model.ranking import largest_first
from steadybench.model.result import Result
from steadybench.report import wording
from steadybench.report.digest import FLAGGED, Digest, Sweep, T, outside
from steadybench.report.extras import extra_columns
from steadybench.report.facts import facts
from steadybench.report.layers import LAYER_LEGEND, layer_columns, layer_overheads
from steadybench.report.problems import problems
from steadybench.report.terminal import SCREEN_LINES, VERDICT_STYLES, Line, Screen, joined

_RECAP_ROWS = 5


def comparison_text(comparison: Comparison, screen: Screen, *, judging: bool = True) -> str:
    digest = Digest(comparison)
    answer = screen.paragraph(wording.answer(comparison, judging=judging), "bold")
    tables = [_verdicts(digest, name, rows, screen) for name, rows in digest.baselines.items()]
    if comparison.of_commands:
        tables = [_commands(digest, screen)]
    report = joined(
        answer,
        screen.facts(facts(comparison)),
        *_problems(digest, "failed", screen),
        *chain.from_iterable(tables),
        _open(digest, screen),
        *_values(digest, screen),
        (line for text in digest.legend() for line in screen.paragraph(text)),
        *_profiles(comparison, screen),
        *_problems(digest, "skipped", screen),
        _layers(digest.measured, screen),
    )
    if report.count("\n") <= SCREEN_LINES:
        return report
    return f"{report}\n{joined([*answer, *_recap(digest, screen)])}"


def _recap(digest: Digest, screen: Screen) -> Iterator[str]:
    """The worst of it, for the end of a report whose start has scrolled away."""
    for problem in problems(digest, "failed")[:_RECAP_ROWS]:
        lead = f"  {len(problem.names)} failed: "
        yield from screen.paragraph(problem.reason.partition("\n")[0], "red", lead)
    regressed = largest_first(digest.comparison.rows, "regressed")
    for row in regressed[:_RECAP_ROWS]:
        against = f" (against {row.baseline})" if len(digest.baselines) > 1 else ""
        lead = f"{wording.row_change(row):>9}  "
        yield from screen.paragraph(digest.title(row) + against, "red", lead)
    if len(regressed) > _RECAP_ROWS:
        yield f"{'':11}and {len(regressed) - _RECAP_ROWS} more, above"


def _profiles(comparison: Comparison, screen: Screen) -> Iterator[list[str]]:
    for profile in comparison.profiles:
        from steadybench.report.profile import profile_text

        yield profile_text(profile, screen)


def _problems(digest: Digest, status: str, screen: Screen) -> Iterator[list[str]]:
    for problem in problems(digest, status):
        lead = f"{len(problem.names)} {status}: "
        lines = screen.paragraph(problem.reason, "red" if status == "failed" else "", lead)
        for name in problem.names:
            lines += screen.paragraph(name, lead="  - ")
        for output in problem.output.splitlines():
            lines += screen.paragraph(output.expandtabs(), "dim", lead="  | ")
        yield lines


def _line(digest: Digest, entry: Row | Result, numbers: Sequence[str], style: str = "") -> Line:
    marks = digest.marks(entry)
    name = digest.title(entry) + (f"  [{', '.join(marks)}]" if marks else "")
    return Line([*numbers, name], style, digest.own_notes(entry))


def _under_suites(lines: Iterable[tuple[str, Line]]) -> Iterator[Line]:
    by_suite: dict[str, list[Line]] = {}
    for suite, line in lines:
        by_suite.setdefault(suite, []).append(line)
    # Headings would only double a table in which most suites are a single benchmark.
    headed = 1 < len(by_suite) <= sum(map(len, by_suite.values())) / 2
    for suite, members in by_suite.items():
        yield from [Line([suite]), *members] if headed else members


def _values(digest: Digest, screen: Screen) -> Iterator[Iterable[str]]:
    extras = extra_columns(digest, digest.unjudged)
    header = ["value", "unit", "spread", "samples", *extras, "benchmark"]

    def line(result: Result) -> Line:
        numbers = [*wording.figures(result.unit, result.value), wording.spread(result)]
        numbers.append(str(len(result.samples) or wording.ABSENT))
        return _line(digest, result, numbers + [cell(result) for cell in extras.values()])

    def table(lines: Iterable[Line]) -> Iterable[str]:
        return screen.table(header, lines, "><".ljust(len(header) - 1, ">"))

    sweeps = digest.sweeps(digest.unjudged)
    if rest := outside(sweeps, digest.unjudged):
        yield table(_under_suites((result.suite, line(result)) for result in rest))
    for sweep in sweeps:
        yield from _sweep(sweep, table(map(line, sweep.members)), screen)


def _verdicts(
    digest: Digest, baseline: str, rows: Sequence[Row], screen: Screen
) -> Iterator[Iterable[str]]:
    extras, paired = extra_columns(digest, rows), any(row.pairs for row in rows)
    header = ["verdict", "base", "new", "unit", "change", "interval", *["pairs"] * paired]
    header += *extras, "benchmark"

    def line(row: Row) -> Line:
        values = wording.figures(row.unit, row.base, row.new)
        if row.base_unit is not None:
            values = [wording.value(row.base, row.base_unit), *wording.figures(row.unit, row.new)]
        numbers = [row.verdict, *values, wording.row_change(row), wording.interval(row)]
        numbers += [str(row.pairs or wording.ABSENT)] * paired
        numbers += (cell(row) for cell in extras.values())
        return _line(digest, row, numbers, VERDICT_STYLES.get(row.verdict, ""))

    def table(lines: Iterable[Line]) -> Iterable[str]:
        return screen.table(header, lines, "<>><".ljust(len(header) - 1, ">"))

    sweeps = digest.sweeps(rows)
    rest = outside(sweeps, rows)
    # What is flagged in a sweep also comes first, unless that sweep is all there is.
    first = rows if rest or len(sweeps) > 1 else ()
    lines = [line(row) for verdict in FLAGGED for row in largest_first(first, verdict)]
    lines += _under_suites((row.suite, line(row)) for row in rest if row.verdict not in FLAGGED)
    title = f"Against {baseline or wording.LIMITS}"
    heading = screen.paragraph(title, "bold") if len(digest.baselines) > 1 else []
    yield [*heading, *(table(lines) if lines else ())]
    for sweep in sweeps:
        yield from _sweep(sweep, table(map(line, sweep.members)), screen)


def _commands(digest: Digest, screen: Screen) -> Iterator[Iterable[str]]:
    from steadybench.report.commands import command_table

    titles, entrants = command_table(digest)
    lines = [_line(digest, one, cells, VERDICT_STYLES.get(cells[0], "")) for one, cells in entrants]
    if lines:
        header = Line([*titles, "command"], "dim")
        yield screen.columns([header, *lines], "<".ljust(len(titles), ">"), notes_at=2)
    for rows in digest.baselines.values():
        yield from (_curves(sweep, screen) for sweep in digest.sweeps(rows))


def _sweep(sweep: Sweep[T], table: Iterable[str], screen: Screen) -> Iterator[Iterable[str]]:
    yield [*screen.paragraph(sweep.title, "bold"), *table]
    yield _curves(sweep, screen)


def _curves(sweep: Sweep[T], screen: Screen) -> list[str]:
    return [*sweep.drawing, *(line for text in sweep.crossovers for line in screen.paragraph(text))]


def _open(digest: Digest, screen: Screen) -> Iterator[str]:
    if not digest.open:
        return
    now = digest.comparison.run.date
    lines = (Line([*wording.open_cells(r, now), digest.open_title(r)], "red") for r in digest.open)
    yield from screen.paragraph("Open regressions, until they are fixed or accepted", "bold")
    yield from screen.table(
        ["change", "age", "since", "commit", "event", "benchmark"], lines, ">><<<"
    )


def _layers(results: Sequence[Result], screen: Screen) -> Iterator[str]:
    cases = layer_overheads(results)
    if not cases:
        return
    columns = layer_columns(cases)
    lines = ((case.suite, Line([*wording.layer_cells(case, columns), case.case])) for case in cases)
    yield from screen.paragraph(f"Layer overheads. {LAYER_LEGEND}", "bold")
    yield from screen.table([*columns, "case"], _under_suites(lines), ">" * len(columns))
