"""The Markdown report: the answer, what needs attention, and then everything else, folded."""

import shlex
from collections.abc import Iterator, Sequence

from steadybench.model.comparison import Comparison, Row
from steadybench.model.result import Result
from steadybench.report import groups, wording
from steadybench.report.cells import Tier, name_cell, value_cells
from steadybench.report.chart import bar_chart
from steadybench.report.digest import FLAGGED, Digest, largest_first, output_end
from steadybench.report.facts import Fact, assignments, facts
from steadybench.report.layers import LAYER_LEGEND, layer_columns, layer_overheads
from steadybench.report.markup import Part, Piece, block, code, fit, fold, prose, table, table_row

_TIERS = {"regressed": Tier.ALARM, "missing": Tier.ALARM}


def comparison_markdown(comparison: Comparison, limit: int | None, *, chart: bool = False) -> str:
    digest = Digest(comparison)
    parts: list[Part | Piece] = [
        Piece(f"**{prose(wording.answer(comparison))}**\n\n", Tier.ANSWER),
        Part("### Failures\n\n", problem_parts(digest, "failed")),
    ]
    for baseline, rows in digest.baselines.items():
        against = f" against {baseline}" if len(digest.baselines) > 1 else ""
        for verdict in (*FLAGGED, "incomparable"):
            chosen = largest_first(rows, verdict)
            title = f"### {prose(verdict.capitalize() + against)} ({len(chosen)})\n\n"
            parts.append(verdict_table(digest, chosen, title))
        if chart:
            parts.append(Piece(bar_chart(digest, rows), Tier.SUMMARY, "charts"))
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


def legend_pieces(digest: Digest) -> list[Piece]:
    return [Piece(f"{prose(text)}\n\n", Tier.CONTEXT, "notes") for text in digest.legend()]


def fact_list(named: Sequence[Fact]) -> Part:
    lines = (f"- {prose(name)}: {prose(text)}\n" for name, text in named)
    return Part("", [Piece(line, Tier.CONTEXT, "facts") for line in lines], "\n")


def problem_parts(digest: Digest, status: str) -> list[Part]:
    tier = Tier.ALARM if status == "failed" else Tier.TABLE
    return [
        Part(
            f"**{len(problem.names)} {status}:** {prose(problem.reason[:2000])}\n\n",
            [
                Piece(f"- {code(name, in_table=False)}\n", tier, f"{status} rows")
                for name in problem.names
            ],
            "\n" + (block(problem.output) if problem.output else ""),
        )
        for problem in digest.problems(status)
    ]


def verdict_table(digest: Digest, rows: Sequence[Row], title: str = "") -> Part:
    paired = any(row.pairs for row in rows)

    def piece(row: Row) -> Piece:
        cells = [name_cell(digest, row), *value_cells(row), wording.row_change(row)]
        cells += [wording.interval(row), *[str(row.pairs or wording.ABSENT)] * paired]
        return Piece(table_row(cells), _TIERS.get(row.verdict, Tier.NEWS), f"{row.verdict} rows")

    header = ["Benchmark", "Base", "New", "Change", "Interval", *["Pairs"] * paired]
    return table(header, "<>>>>" + ">" * paired, map(piece, rows), title)


def _layers(results: Sequence[Result]) -> Part:
    cases = layer_overheads(results)
    columns = layer_columns(cases)
    rows = ([code(case.case), *map(prose, wording.layer_cells(case, columns))] for case in cases)
    pieces = (Piece(table_row(cells), Tier.TABLE, "rows of layer overheads") for cells in rows)
    header = ["Case", *map(prose, columns)]
    return table(header, "<" + ">" * len(columns), pieces, f"{LAYER_LEGEND}\n\n")


def _details(digest: Digest) -> Iterator[Piece]:
    for result in digest.comparison.run.results:
        command = " ".join(filter(None, [assignments(result.env), shlex.join(result.command)]))
        if text := "\n".join(filter(None, [command and f"$ {command}", output_end(result)])):
            name = code(digest.name(result.key), in_table=False)
            yield Piece(f"{name}\n\n{block(text)}", Tier.DETAIL, "commands with their output")
