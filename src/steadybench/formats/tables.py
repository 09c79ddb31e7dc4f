"""CSV among log text, also as a spreadsheet saves it again."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from steadybench.formats.limits import check_results, check_values
from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Output, Record
from steadybench.model.errors import FormatError

SEPARATORS = ",;\t"
_LINE_START = {
    d: re.compile(rf'"[^"]*+(?:"{d}|"?$)|[^\s{d}]++{d}[^\s{d}]*+{d}') for d in SEPARATORS
}


class TableRow(NamedTuple):
    place: str
    cells: Record  # by the names of the columns, in lower case
    problem: str | None  # set if the cells may stand under the wrong names

    def checked(self) -> Record:
        if self.problem:
            raise FormatError(self.problem)
        return self.cells


def split(line: str, separator: str, place: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise FormatError(f"{place}: not a row of a table: {error}") from None
    return [cell.strip() for cell in cells]


def rows_under(
    output: Output,
    columns: Sequence[str],
    fewest: Callable[[list[str]], int] = len,
) -> Iterator[TableRow]:
    """The rows under each header that has `columns`. Other lines are log text.

    Given the header, `fewest` says how many cells a whole row has at least.
    """
    if columns[-1] not in output.text.lower():
        return
    check_values(output.text, output.source, SEPARATORS)
    header: list[str] = []
    separator, spaced, count = ",", False, 0
    for number, line in output.lines():
        place = f"{output.source}:{number}"
        if found := _header(line, columns, place):
            header, separator = found
            spaced = f"{separator} " in line
            continue
        cells = split(line, separator, place) if header else []
        if not any(cells) or not _is_row(line, separator, len(cells), len(header)):
            continue
        if len(cells) < len(header) and not spaced and _is_prose(line, separator):
            continue
        problem = None
        # Stripping the line took away its empty cells at the end, if tabs divide them.
        if len(cells) > len(header) or (separator != "\t" and len(cells) < fewest(header)):
            problem = f"{len(cells)} cells under {len(header)} columns: {quoted(line)}"
        check_results(count := count + 1, output.source)
        yield TableRow(place, dict(zip(header, cells, strict=False)), problem)


def _header(line: str, columns: Sequence[str], place: str) -> tuple[list[str], str] | None:
    folded = line.lower()
    for separator in SEPARATORS if all(column in folded for column in columns) else "":
        names = [name.lstrip("# ") for name in split(folded, separator, place)]
        if set(columns) <= set(names):
            twice = [name for name in columns if names.count(name) > 1]
            if twice:
                raise FormatError(f"{place}: two columns are named {twice[0]!r}")
            return names, separator
    return None


def _is_prose(line: str, separator: str) -> bool:
    return separator in line and line.count(separator) == line.count(f"{separator} ")


def _is_row(line: str, separator: str, cells: int, columns: int) -> bool:
    """A damaged row must not pass for log text: it has most of its cells, or begins like a row."""
    return cells > columns // 2 or bool(_LINE_START[separator].match(line))
