"""The cells that several Markdown tables share: a benchmark's name, and its two values."""

from collections.abc import Mapping

from steadybench.model.comparison import Row
from steadybench.model.display_units import with_units
from steadybench.model.result import Result
from steadybench.report.comparison.causes import CauseLine
from steadybench.report.comparison.layout import Layout
from steadybench.report.comparison.optional_columns import Cell
from steadybench.report.output import formatting
from steadybench.report.output.markup import code, prose


def name_cell(layout: Layout, entry: Row | Result, *, with_causes: bool = True) -> str:
    remarks = prose("; ".join([*layout.marks(entry), *layout.own_notes(entry)]))
    lines = [*map(cause_markdown, layout.causes(entry) if with_causes else ()), remarks]
    return code(layout.title(entry)) + "".join(f"<br><sub>{line}</sub>" for line in lines if line)


def column_title(title: str) -> str:
    """A unit keeps its letters as they are."""
    return title if "/" in title else title.capitalize()


def cause_markdown(line: CauseLine) -> str:
    return prose(line.lead) + f" {code(line.name)}" * bool(line.name) + f": {prose(line.figures)}"


def extra_cells(columns: Mapping[str, Cell], entry: Row | Result) -> list[str]:
    """Escaped where a cell has a unit, which is the user's text."""
    return [prose(text) if " " in text else text for text in (c(entry) for c in columns.values())]


def value_cells(row: Row) -> list[str]:
    """Both values, with the better one underlined where the verdict says that one is."""
    base, new = map(prose, with_units(row.unit, row.base, row.new))
    if row.base_unit is not None:
        base, new = (
            prose(formatting.value(row.base, row.base_unit)),
            prose(formatting.value(row.new, row.unit)),
        )
    return [
        f"<ins>{base}</ins>" if row.verdict == "regressed" else base,
        f"<ins>{new}</ins>" if row.verdict == "improved" else new,
    ]
