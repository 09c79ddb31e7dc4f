"""What the Markdown tables have in common."""

from collections.abc import Mapping
from enum import IntEnum

from steadybench.model.comparison import Row
from steadybench.model.result import Result
from steadybench.report import wording
from steadybench.report.digest import Digest
from steadybench.report.extras import Cell
from steadybench.report.markup import code, prose


class Tier(IntEnum):
    """What stays longest when a report has to shrink comes first."""

    ANSWER = 0
    ALARM = 1
    CONTEXT = ALARM  # facts and notes take turns with the alarms that they explain
    NEWS = 2
    SUMMARY = 3
    TABLE = 4
    DETAIL = 5


def name_cell(digest: Digest, entry: Row | Result) -> str:
    remarks = "; ".join([*digest.marks(entry), *digest.own_notes(entry)])
    return code(digest.title(entry)) + (f"<br><sub>{prose(remarks)}</sub>" if remarks else "")


def extra_cells(columns: Mapping[str, Cell], entry: Row | Result) -> list[str]:
    """Only a cell with a unit has the user's text in it."""
    return [prose(text) if " " in text else text for text in (c(entry) for c in columns.values())]


def value_cells(row: Row) -> list[str]:
    """Both values, with the better one underlined where the verdict says that one is."""
    base, new = map(prose, wording.with_units(row.unit, row.base, row.new))
    if row.base_unit is not None:
        base, new = (
            prose(wording.value(row.base, row.base_unit)),
            prose(wording.value(row.new, row.unit)),
        )
    return [
        f"<ins>{base}</ins>" if row.verdict == "regressed" else base,
        f"<ins>{new}</ins>" if row.verdict == "improved" else new,
    ]
