"""The tables of implementations, with what is said under each, as text and as Markdown."""

from collections.abc import Iterator, Sequence

from steadybench.report.comparison.versus_grid import USUAL_WIDTH, grid_of
from steadybench.report.comparison.versus_tables import VersusTable
from steadybench.report.comparison.versus_wording import (
    interval,
    table_notes,
    winner_sentences,
)
from steadybench.report.output.markup import Part, Piece, Tier, prose, table, table_row
from steadybench.report.output.terminal import VERDICT_STYLES, Line, Screen


def remarks(versus: VersusTable, *, with_failures: bool = False) -> list[str]:
    """A whole report lists its failures elsewhere."""
    lines = [*winner_sentences(versus), *table_notes(versus, with_failures=with_failures)]
    if any(row.verdict not in ("improved", "regressed") and interval(row) for row in versus.rows):
        lines.append(
            f"Where no factor is given, an interval above 1 means better than {versus.first}."
        )
    return lines


def versus_paragraphs(
    tables: Sequence[VersusTable], screen: Screen, *, with_failures: bool = False
) -> Iterator[list[str]]:
    for versus in tables:
        grid = grid_of(versus, screen.width or USUAL_WIDTH)
        lines = [Line(one.cells, VERDICT_STYLES.get(one.verdict, "")) for one in grid.lines]
        yield [
            *screen.paragraph(grid.title, "bold"),
            *screen.table(grid.header, lines, grid.align[:-1]),
        ]
        said = remarks(versus, with_failures=with_failures)
        yield [line for text in said for line in screen.paragraph(text)]


def versus_parts(tables: Sequence[VersusTable]) -> list[Part]:
    return list(map(_part, tables))


def _part(versus: VersusTable) -> Part:
    grid = grid_of(versus, cells_wrap=True)
    lines = (table_row(map(prose, line.cells)) for line in grid.lines)
    rows = (Piece(line, Tier.NEWS, "rows of implementations") for line in lines)
    notes = (Piece(f"{prose(text)}\n\n", Tier.NEWS, "notes") for text in remarks(versus))
    header = list(map(prose, grid.header))
    return Part(f"### {prose(grid.title)}\n\n", [table(header, grid.align, rows), *notes])
