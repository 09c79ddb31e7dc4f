"""The Markdown report: the answer, what needs attention, and then everything else, folded."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import TypeVar

from steadybench.model.comparison import Comparison, Row
from steadybench.model.display_units import ABSENT
from steadybench.model.ranking import largest_first
from steadybench.model.result import Result
from steadybench.report.comparison import markdown_groups
from steadybench.report.comparison.command_table import command_table
from steadybench.report.comparison.failures import output_end, problems
from steadybench.report.comparison.grouping import by_side
from steadybench.report.comparison.headline import LIMITS, headline
from steadybench.report.comparison.layer_overheads import (
    LAYER_LEGEND,
    layer_cells,
    layer_columns,
    layer_overheads,
)
from steadybench.report.comparison.layout import FLAGGED, Layout, Sweep, outside_sweeps
from steadybench.report.comparison.markdown_cells import (
    column_title,
    extra_cells,
    name_cell,
    value_cells,
)
from steadybench.report.comparison.mermaid_chart import bar_chart
from steadybench.report.comparison.optional_columns import extra_columns
from steadybench.report.comparison.run_facts import Fact, assignments, facts
from steadybench.report.comparison.versus_writers import versus_parts
from steadybench.report.diagnosis.profile import profile_markdown
from steadybench.report.output import formatting
from steadybench.report.output.markup import (
    Part,
    Piece,
    Tier,
    block,
    code,
    fit,
    fold,
    prose,
    table,
    table_row,
)

_TIERS = {"regressed": Tier.ALARM, "missing": Tier.ALARM}
_OPEN_ROWS = 10  # of each verdict; the others are folded
_EXPLAINED = "No change is seen, but something else differs"
_LONGEST_ANSWER = 2000
T = TypeVar("T")


def comparison_markdown(
    comparison: Comparison, limit: int | None, *, chart: bool = False, judging: bool = True
) -> str:
    """Without a `limit`, every row is listed."""
    layout = Layout(comparison, full=limit is None)
    answer = headline(comparison, judging=judging)
    parts: list[Part | Piece] = [
        Piece(f"**{prose(answer[:_LONGEST_ANSWER])}**\n\n", Tier.ANSWER),
        Part("### Failures\n\n", problem_parts(layout, "failed")),
    ]
    if comparison.of_commands:
        parts += _commands(layout, chart)
        return fit([*parts, *map(note_piece, layout.legend()), fact_list(facts(comparison))], limit)
    parts += versus_parts(layout.versus)
    sweeps: list[Part] = []
    for baseline, rows in layout.baselines.items():
        is_one_of_several = len(layout.baselines) > 1 or layout.versus
        against = f" against {baseline or LIMITS}" if is_one_of_several else ""
        own = layout.sweeps(rows)
        rest = outside_sweeps(own, rows)
        for verdict in (*FLAGGED, "incomparable"):
            chosen = largest_first(rest, verdict)
            title = f"### {prose(verdict.capitalize() + against)} ({len(chosen)})\n\n"
            listed = list(filter(layout.is_listed, chosen))
            parts.append(Part(title, _first_then_folded(listed, partial(verdict_table, layout))))
        quiet = (row for row in rest if row.outcome not in FLAGGED)
        if explained := list(filter(layout.causes, quiet)):
            title = f"### {prose(_EXPLAINED + against)} ({len(explained)})\n\n"
            parts.append(Part(title, _first_then_folded(explained, partial(verdict_table, layout))))
        lead = f"Against {baseline}, " * bool(against)
        parts += (note_piece(lead + line) for line in layout.counted_lines(rows))
        if chart:
            parts.append(Piece(bar_chart(layout, rows), Tier.SUMMARY, "charts"))
        for sweep in own:
            listed = list(filter(layout.is_listed, sweep.members))
            sweeps.append(_sweep(sweep, verdict_table(layout, listed, swept=True), against))
    parts += [open_part(layout), *map(profile_markdown, layout.profiles), *sweeps]
    unjudged = layout.sweeps(layout.unjudged)
    parts += markdown_groups.value_tables(layout, outside_sweeps(unjudged, layout.unjudged))
    parts += (
        _sweep(sweep, markdown_groups.value_table(layout, sweep.members)) for sweep in unjudged
    )
    parts += [*map(note_piece, layout.legend()), fact_list(facts(comparison))]
    for baseline, rows in layout.baselines.items():
        sides = by_side(rows) if comparison.further_runs else {None: rows}
        for side, members in sides.items() if baseline else ():
            parts += markdown_groups.comparison_folds(layout, baseline, members, side)
    parts += [
        fold("Layer overheads", [_layers(layout.measured)]),
        fold("Skipped", problem_parts(layout, "skipped")),
        fold("Commands, variables and output", _details(layout)),
    ]
    return fit(parts, limit)


def _commands(layout: Layout, chart: bool) -> Iterator[Part | Piece]:
    titles, commands = command_table(layout)
    lines = (table_row([name_cell(layout, one), *map(prose, cells)]) for one, cells in commands)
    header = ["Command", *map(column_title, titles)]
    pieces = (Piece(line, Tier.NEWS, "rows") for line in lines)
    yield table(header, "<<".ljust(len(header), ">"), pieces)
    for rows in layout.baselines.values():
        yield from (piece for sweep in layout.sweeps(rows) for piece in _curves(sweep))
        if chart:
            yield Piece(bar_chart(layout, rows), Tier.SUMMARY, "charts")


def _first_then_folded(entries: Sequence[T], show: Callable[[Sequence[T]], Part]) -> list[Part]:
    if len(entries) <= _OPEN_ROWS + 2:
        return [show(entries)]
    rest = entries[_OPEN_ROWS:]
    return [show(entries[:_OPEN_ROWS]), fold(f"{len(rest)} more", [show(rest)])]


def note_piece(text: str) -> Piece:
    return Piece(f"{prose(text)}\n\n", Tier.CONTEXT, "notes")


def fact_list(named: Sequence[Fact]) -> Part:
    lines = (f"- {prose(name)}: {prose(text)}\n" for name, text in named)
    return Part("", [Piece(line, Tier.CONTEXT, "facts") for line in lines], "\n")


def problem_parts(layout: Layout, status: str) -> list[Part]:
    tier = Tier.ALARM if status == "failed" else Tier.TABLE

    def listed(names: Sequence[str]) -> Part:
        lines = (f"- {code(name, in_table=False)}\n" for name in names)
        return Part("", [Piece(line, tier, f"{status} rows") for line in lines], "\n")

    return [
        Part(
            f"**{len(problem.names)} {status}:** {prose(problem.reason[:2000])}\n\n",
            _first_then_folded(problem.names, listed),
            block(problem.output) if problem.output else "",
        )
        for problem in problems(layout, status)
    ]


def verdict_table(layout: Layout, rows: Sequence[Row], *, swept: bool = False) -> Part:
    """The rows as given, without the columns in which none of them has anything to say.

    Those of a sweep have all kinds of verdict, so each names its own.
    """
    extras = extra_columns(layout, rows)
    header = ["Benchmark", "Base", "New", "Change", "Interval", "Pairs"]
    header += *map(column_title, extras), "Verdict"

    def cells(row: Row) -> list[str]:
        own = [name_cell(layout, row), *value_cells(row), formatting.row_change(row)]
        own += formatting.interval(row), str(row.pairs or ABSENT)
        return [*own, *extra_cells(extras, row), row.verdict * swept]

    def piece(row: Row, line: list[str]) -> Piece:
        usual = Tier.NEWS if row.verdict in FLAGGED or not swept else Tier.TABLE
        text = table_row(compress(line, used))
        return Piece(text, _TIERS.get(row.verdict, usual), f"{row.verdict} rows")

    lines = list(map(cells, rows))
    used = [any(line[n] not in ("", ABSENT) for line in lines) for n in range(len(header))]
    align = "".join(compress(f"<{'>' * (len(header) - 2)}<", used))
    return table(list(compress(header, used)), align, map(piece, rows, lines))


def open_part(layout: Layout) -> Part:
    now = layout.comparison.run.date

    def piece(row: Row) -> Piece:
        cells = [code(layout.open_title(row)), *map(prose, formatting.open_cells(row, now))]
        return Piece(table_row(cells), Tier.ALARM, "open regressions")

    def listed(rows: Sequence[Row]) -> Part:
        return table(
            ["Benchmark", "Change", "Age", "Since", "Commit", "Event"], "<>><<<", map(piece, rows)
        )

    title = f"### Open regressions ({len(layout.open)})\n\n"
    return Part(title, _first_then_folded(layout.open, listed))


def _sweep(sweep: Sweep[Row] | Sweep[Result], members: Part, against: str = "") -> Part:
    if sweep.is_minor:
        return fold(sweep.title + against, [members])
    return Part(f"### {prose(sweep.title + against)}\n\n", [members, *_curves(sweep)])


def _curves(sweep: Sweep[Row] | Sweep[Result]) -> list[Piece]:
    crossovers = [Piece(f"{prose(text)}\n\n", Tier.NEWS, "notes") for text in sweep.crossovers]
    drawing = [Piece(block("\n".join(sweep.drawing)), Tier.SUMMARY, "charts")] * bool(sweep.drawing)
    return [*drawing, *crossovers]


def _layers(results: Sequence[Result]) -> Part:
    cases = layer_overheads(results)
    columns = layer_columns(cases)
    rows = ([code(case.case), *map(prose, layer_cells(case, columns))] for case in cases)
    pieces = (Piece(table_row(cells), Tier.TABLE, "rows of layer overheads") for cells in rows)
    header = ["Case", *map(prose, columns)]
    return table(header, "<" + ">" * len(columns), pieces, f"{LAYER_LEGEND}\n\n")


def _details(layout: Layout) -> Iterator[Piece]:
    """First the results that a reader will want to measure again."""
    flagged = {row.key for row in layout.comparison.rows if row.verdict in FLAGGED}
    several = bool(layout.comparison.further_runs)
    results = [(r, run.variant) for run in layout.comparison.new_runs for r in run.results]
    results.sort(key=lambda pair: (pair[0].status != "failed", pair[0].key not in flagged))
    for result, side in results:
        command = " ".join(filter(None, [assignments(result.env), shlex.join(result.command)]))
        if text := "\n".join(filter(None, [command and f"$ {command}", output_end(result)])):
            name = code(layout.name(result.key) + f" ({side})" * several, in_table=False)
            yield Piece(f"{name}\n\n{block(text)}", Tier.DETAIL, "commands with their output")
