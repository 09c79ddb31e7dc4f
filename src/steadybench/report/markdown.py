"""The Markdown report: the answer, what needs attention, and then everything else, folded."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import TypeVar

from steadybench.model.comparison import Comparison, Row
from steadybench.model.ranking import largest_first
from steadybench.model.result import Result
from steadybench.report import groups, wording
from steadybench.report.cells import Tier, extra_cells, name_cell, value_cells
from steadybench.report.chart import bar_chart
from steadybench.report.commands import command_table
from steadybench.report.digest import FLAGGED, Digest, Sweep, outside
from steadybench.report.extras import extra_columns
from steadybench.report.facts import Fact, assignments, facts
from steadybench.report.layers import LAYER_LEGEND, layer_columns, layer_overheads
from steadybench.report.markup import Part, Piece, block, code, fit, fold, prose, table, table_row
from steadybench.report.problems import output_end, problems
from steadybench.report.profile import profile_markdown

_TIERS = {"regressed": Tier.ALARM, "missing": Tier.ALARM}
_OPEN_ROWS = 10  # of each verdict; the others are folded
_LONGEST_ANSWER = 2000
T = TypeVar("T")


def comparison_markdown(
    comparison: Comparison, limit: int | None, *, chart: bool = False, judging: bool = True
) -> str:
    digest = Digest(comparison)
    answer = wording.answer(comparison, judging=judging)
    parts: list[Part | Piece] = [
        Piece(f"**{prose(answer[:_LONGEST_ANSWER])}**\n\n", Tier.ANSWER),
        Part("### Failures\n\n", problem_parts(digest, "failed")),
    ]
    if comparison.of_commands:
        parts += _commands(digest, chart)
        return fit([*parts, *legend_pieces(digest), fact_list(facts(comparison))], limit)
    sweeps: list[Part] = []
    for baseline, rows in digest.baselines.items():
        against = f" against {baseline or wording.LIMITS}" if len(digest.baselines) > 1 else ""
        own = digest.sweeps(rows)
        is_one_sweep = len(own) == 1 and not outside(own, rows)
        for verdict in () if is_one_sweep else (*FLAGGED, "incomparable"):
            chosen = largest_first(rows, verdict)
            title = f"### {prose(verdict.capitalize() + against)} ({len(chosen)})\n\n"
            parts.append(Part(title, _first_then_folded(chosen, partial(verdict_table, digest))))
        if chart:
            parts.append(Piece(bar_chart(digest, rows), Tier.SUMMARY, "charts"))
        sweeps += (_sweep(s, verdict_table(digest, s.members, swept=True), against) for s in own)
    parts += [open_part(digest), *map(profile_markdown, comparison.profiles), *sweeps]
    unjudged = digest.sweeps(digest.unjudged)
    parts += groups.value_tables(digest, outside(unjudged, digest.unjudged))
    parts += (_sweep(sweep, groups.value_table(digest, sweep.members)) for sweep in unjudged)
    parts += [*legend_pieces(digest), fact_list(facts(comparison))]
    for baseline, rows in digest.baselines.items():
        sides = wording.by_side(rows) if comparison.further_runs else {None: rows}
        for side, members in sides.items() if baseline else ():
            parts += groups.comparison_folds(digest, baseline, members, side)
    parts += [
        fold("Layer overheads", [_layers(digest.measured)]),
        fold("Skipped", problem_parts(digest, "skipped")),
        fold("Commands, variables and output", _details(digest)),
    ]
    return fit(parts, limit)


def _commands(digest: Digest, chart: bool) -> Iterator[Part | Piece]:
    titles, entrants = command_table(digest)
    lines = (table_row([name_cell(digest, one), *map(prose, cells)]) for one, cells in entrants)
    header = ["Command", *map(str.capitalize, titles)]
    pieces = (Piece(line, Tier.NEWS, "rows") for line in lines)
    yield table(header, "<<".ljust(len(header), ">"), pieces)
    for rows in digest.baselines.values():
        yield from (piece for sweep in digest.sweeps(rows) for piece in _curves(sweep))
        if chart:
            yield Piece(bar_chart(digest, rows), Tier.SUMMARY, "charts")


def _first_then_folded(entries: Sequence[T], show: Callable[[Sequence[T]], Part]) -> list[Part]:
    if len(entries) <= _OPEN_ROWS + 2:
        return [show(entries)]
    rest = entries[_OPEN_ROWS:]
    return [show(entries[:_OPEN_ROWS]), fold(f"{len(rest)} more", [show(rest)])]


def legend_pieces(digest: Digest) -> list[Piece]:
    return [Piece(f"{prose(text)}\n\n", Tier.CONTEXT, "notes") for text in digest.legend()]


def fact_list(named: Sequence[Fact]) -> Part:
    lines = (f"- {prose(name)}: {prose(text)}\n" for name, text in named)
    return Part("", [Piece(line, Tier.CONTEXT, "facts") for line in lines], "\n")


def problem_parts(digest: Digest, status: str) -> list[Part]:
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
        for problem in problems(digest, status)
    ]


def verdict_table(digest: Digest, rows: Sequence[Row], *, swept: bool = False) -> Part:
    """The rows as given, without the columns in which none of them has anything to say.

    Those of a sweep have all kinds of verdict, so each names its own.
    """
    extras = extra_columns(digest, rows)
    header = ["Benchmark", "Base", "New", "Change", "Interval", "Pairs"]
    header += *map(str.capitalize, extras), "Verdict"

    def cells(row: Row) -> list[str]:
        own = [name_cell(digest, row), *value_cells(row), wording.row_change(row)]
        own += wording.interval(row), str(row.pairs or wording.ABSENT)
        return [*own, *extra_cells(extras, row), row.verdict * swept]

    def piece(row: Row, line: list[str]) -> Piece:
        usual = Tier.NEWS if row.verdict in FLAGGED or not swept else Tier.TABLE
        text = table_row(compress(line, used))
        return Piece(text, _TIERS.get(row.verdict, usual), f"{row.verdict} rows")

    lines = list(map(cells, rows))
    used = [any(line[n] not in ("", wording.ABSENT) for line in lines) for n in range(len(header))]
    align = "".join(compress(f"<{'>' * (len(header) - 2)}<", used))
    return table(list(compress(header, used)), align, map(piece, rows, lines))


def open_part(digest: Digest) -> Part:
    now = digest.comparison.run.date

    def piece(row: Row) -> Piece:
        cells = [code(digest.open_title(row)), *map(prose, wording.open_cells(row, now))]
        return Piece(table_row(cells), Tier.ALARM, "open regressions")

    def listed(rows: Sequence[Row]) -> Part:
        return table(
            ["Benchmark", "Change", "Age", "Since", "Commit", "Event"], "<>><<<", map(piece, rows)
        )

    title = f"### Open regressions ({len(digest.open)})\n\n"
    return Part(title, _first_then_folded(digest.open, listed))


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
    rows = ([code(case.case), *map(prose, wording.layer_cells(case, columns))] for case in cases)
    pieces = (Piece(table_row(cells), Tier.TABLE, "rows of layer overheads") for cells in rows)
    header = ["Case", *map(prose, columns)]
    return table(header, "<" + ">" * len(columns), pieces, f"{LAYER_LEGEND}\n\n")


def _details(digest: Digest) -> Iterator[Piece]:
    """First the results that a reader will want to measure again."""
    flagged = {row.key for row in digest.comparison.rows if row.verdict in FLAGGED}
    several = bool(digest.comparison.further_runs)
    results = [(r, run.variant) for run in digest.comparison.new_runs for r in run.results]
    results.sort(key=lambda pair: (pair[0].status != "failed", pair[0].key not in flagged))
    for result, side in results:
        command = " ".join(filter(None, [assignments(result.env), shlex.join(result.command)]))
        if text := "\n".join(filter(None, [command and f"$ {command}", output_end(result)])):
            name = code(digest.name(result.key) + f" ({side})" * several, in_table=False)
            yield Piece(f"{name}\n\n{block(text)}", Tier.DETAIL, "commands with their output")
