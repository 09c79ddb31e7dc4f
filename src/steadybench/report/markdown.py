"""The Markdown report: the answer, what needs attention, and then everything else, folded."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import TypeVar

from steadybench.model.comparison import Comparison, Row
from steadybench.model.result import Result
from steadybench.report import groups, wording
from steadybench.report.cells import Tier, name_cell, value_cells
from steadybench.report.chart import bar_chart
from steadybench.report.digest import FLAGGED, Digest, largest_first, output_end
from steadybench.report.facts import Fact, assignments, facts
from steadybench.report.layers import LAYER_LEGEND, layer_columns, layer_overheads
from steadybench.report.markup import Part, Piece, block, code, fit, fold, prose, table, table_row
from steadybench.report.profile import profile_markdown

_TIERS = {"regressed": Tier.ALARM, "missing": Tier.ALARM}
_OPEN_ROWS = 10  # of each verdict; the others are folded
_LONGEST_ANSWER = 2000
T = TypeVar("T")


def comparison_markdown(comparison: Comparison, limit: int | None, *, chart: bool = False) -> str:
    digest = Digest(comparison)
    parts: list[Part | Piece] = [
        Piece(f"**{prose(wording.answer(comparison)[:_LONGEST_ANSWER])}**\n\n", Tier.ANSWER),
        Part("### Failures\n\n", problem_parts(digest, "failed")),
    ]
    for baseline, rows in digest.baselines.items():
        against = f" against {baseline}" if len(digest.baselines) > 1 else ""
        for verdict in (*FLAGGED, "incomparable"):
            chosen = largest_first(rows, verdict)
            title = f"### {prose(verdict.capitalize() + against)} ({len(chosen)})\n\n"
            parts.append(Part(title, _first_then_folded(chosen, partial(verdict_table, digest))))
        if chart:
            parts.append(Piece(bar_chart(digest, rows), Tier.SUMMARY, "charts"))
    parts += map(profile_markdown, comparison.profiles)
    if not digest.baselines:
        parts += groups.value_tables(digest)
    parts += [*legend_pieces(digest), fact_list(facts(comparison))]
    for baseline, rows in digest.baselines.items():
        parts += groups.comparison_folds(digest, baseline, rows)
    parts += [
        fold("Layer overheads", [_layers(digest.measured)]),
        fold("Skipped", problem_parts(digest, "skipped")),
        fold("Commands, variables and output", _details(digest)),
    ]
    return fit(parts, limit)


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
        for problem in digest.problems(status)
    ]


def verdict_table(digest: Digest, rows: Sequence[Row]) -> Part:
    """The rows as given, without the columns in which none of them has anything to say."""
    header = ["Benchmark", "Base", "New", "Change", "Interval", "Pairs"]
    lines = [
        [
            name_cell(digest, row),
            *value_cells(row),
            wording.row_change(row),
            wording.interval(row),
            str(row.pairs or wording.ABSENT),
        ]
        for row in rows
    ]
    used = [any(line[n] not in ("", wording.ABSENT) for line in lines) for n in range(len(header))]
    pieces = (
        Piece(
            table_row(compress(line, used)), _TIERS.get(r.verdict, Tier.NEWS), f"{r.verdict} rows"
        )
        for r, line in zip(rows, lines, strict=True)
    )
    return table(list(compress(header, used)), "<" + ">" * (sum(used) - 1), pieces)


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
    results = digest.comparison.run.results
    for result in sorted(results, key=lambda r: (r.status != "failed", r.key not in flagged)):
        command = " ".join(filter(None, [assignments(result.env), shlex.join(result.command)]))
        if text := "\n".join(filter(None, [command and f"$ {command}", output_end(result)])):
            name = code(digest.name(result.key), in_table=False)
            yield Piece(f"{name}\n\n{block(text)}", Tier.DETAIL, "commands with their output")
