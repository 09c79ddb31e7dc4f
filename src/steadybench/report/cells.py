"""What the Markdown tables have in common."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import compress

from steadybench.model.comparison import Row
from steadybench.model.result import Result
from steadybench.report import wording
from steadybench.report.digest import Digest
from steadybench.report.markup import Part, Piece, code, prose, table, table_row

_BLANK = ("", wording.ABSENT)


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


def reference_cell(digest: Digest, entry: Row | Result) -> str:
    text = digest.reference(entry)
    return "" if text == wording.ABSENT else prose(text)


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


def sparse_table(
    header: Sequence[str], align: str, lines: Sequence[tuple[list[str], Tier, str]], title: str = ""
) -> Part:
    """Without the columns that are blank throughout. A line is its cells, tier and kind."""
    used = [any(line[0][n] not in _BLANK for line in lines) for n in range(len(header))]
    pieces = (Piece(table_row(compress(cells, used)), tier, kind) for cells, tier, kind in lines)
    return table(list(compress(header, used)), "".join(compress(align, used)), pieces, title)
