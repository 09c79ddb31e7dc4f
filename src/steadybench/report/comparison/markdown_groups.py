"""Markdown tables by suite and group, with relative performance and its geometric means."""

import math
from collections.abc import Iterable, Iterator, Sequence

from steadybench.model.comparison import Row
from steadybench.model.result import Result
from steadybench.model.sweeps import sweeps_in
from steadybench.model.text import counted
from steadybench.report.comparison.grouping import group_by
from steadybench.report.comparison.layout import Layout
from steadybench.report.comparison.markdown_cells import (
    column_title,
    extra_cells,
    name_cell,
    value_cells,
)
from steadybench.report.comparison.optional_columns import Cell, extra_columns
from steadybench.report.output import formatting
from steadybench.report.output.markup import Part, Piece, Tier, code, fold, prose, table, table_row

_LONGEST_BAR = 10
_HEADER = ["Benchmark", "Base", "New", "Relative perf", "Change"]


def geomean(rows: Iterable[Row]) -> float | None:
    logs = [math.log(ratio) for row in rows if (ratio := row.speedup)]
    return math.exp(math.fsum(logs) / len(logs)) if logs else None


def value_tables(layout: Layout, results: Sequence[Result]) -> Iterator[Part]:
    """For results with nothing to compare with."""
    for suite, members in group_by(results, lambda result: result.suite).items():
        yield Part(f"### {prose(suite)}\n\n", [value_table(layout, members)])


def value_table(layout: Layout, results: Sequence[Result]) -> Part:
    extras = extra_columns(layout, results)

    def piece(result: Result) -> Piece:
        value = prose(formatting.value(result.value, result.unit))
        cells = [name_cell(layout, result), value, formatting.spread(result)]
        cells += [*extra_cells(extras, result), prose(result.info.group)]
        return Piece(table_row(cells), Tier.TABLE, "rows")

    header = ["Benchmark", "Value", "Spread", *map(column_title, extras), "Group"]
    return table(header, f"<>>{'>' * len(extras)}<", map(piece, results))


def comparison_folds(
    layout: Layout, baseline: str, rows: Sequence[Row], side: str | None = None
) -> list[Part]:
    """The geometric means, and a folded table for each suite and group.

    Rows that a sweep's own table lists are left out. A sweep that spans several suites counts
    as a single suite.
    """
    sweeps = sweeps_in(rows)
    titles = {row.key: title for title, members in sweeps.items() for row in members}
    spanning = {title for title, members in sweeps.items() if len({r.suite for r in members}) > 1}
    suites = group_by(
        rows, lambda row: titles[row.key] if titles.get(row.key) in spanning else row.suite
    )
    grouped = {
        suite: group_by(members, lambda row: row.group or "Other")
        for suite, members in suites.items()
    }
    largest = max(abs((row.speedup or 1) - 1) for row in rows)

    def mean_row(suite: str, group: str, members: Sequence[Row]) -> Piece:
        cells = [suite, group, str(len(members)), _share(geomean(members))]
        return Piece(table_row(cells), Tier.TABLE if group else Tier.SUMMARY, "geomeans")

    def group_fold(name: str, members: Sequence[Row]) -> Part:
        ordered = sorted(members, key=lambda row: -(row.speedup or -1))
        extras = extra_columns(layout, members)
        own = (row for row in ordered if row.key not in titles or not layout.is_listed(row))
        pieces = (_row(layout, row, largest, extras) for row in own)
        header = [*_HEADER, *map(column_title, extras), "Verdict", "Bar"]
        return fold(_title(name, members), [table(header, f"<>>>>{'>' * len(extras)}<<", pieces)])

    means = [mean_row("**All**", "", rows)]
    tables = []
    for suite, groups in grouped.items():
        means.append(mean_row(code(suite), "", suites[suite]))
        if len(groups) > 1:
            means += [mean_row("", code(name), members) for name, members in groups.items()]
        folds = [group_fold(name, members) for name, members in groups.items()]
        only = folds[0].children if list(groups) == ["Other"] else folds
        tables.append(fold(_title(suite, suites[suite]), only))
    in_mean = counted(sum(row.speedup is not None for row in rows), "benchmark")
    legend = "Relative performance above 100% is better. A geomean includes the noise.\n\n"
    whose = f" of {side}" if side else ""
    overall = f"Geomean{whose} against {baseline}: {_share(geomean(rows))} over {in_mean}"
    header = ["Suite", "Group", "Rows", "Geomean"]
    return [fold(overall, [table(header, "<<>>", means, legend)]), *tables]


def _share(ratio: float | None) -> str:
    return f"{ratio * 100:.2f}%" if ratio and ratio < 1e4 else formatting.percent(ratio, "")


def _title(name: str, rows: Sequence[Row]) -> str:
    mean = geomean(rows)
    return f"{name} ({len(rows)})" + (f": {_share(mean)}" if mean else "")


def _row(layout: Layout, row: Row, largest: float, extras: dict[str, Cell]) -> Piece:
    ratio = row.speedup
    bar = "."
    if ratio and largest and row.verdict in ("regressed", "improved"):
        bar = ("+" if ratio > 1 else "-") * max(1, round(_LONGEST_BAR * (abs(ratio - 1) / largest)))
    cells = [
        name_cell(layout, row, with_causes=False),
        *value_cells(row),
        _share(ratio),
        formatting.row_change(row),
    ]
    cells += extra_cells(extras, row)
    return Piece(table_row([*cells, row.verdict, code(bar)]), Tier.TABLE, "rows of group tables")
