"""CSV among log text, also as a spreadsheet saves it again."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from steadybench.formats.cut_off import LastCells, incomplete
from steadybench.formats.limits import check_results, check_values
from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Output, Record
from steadybench.formats.spreadsheets import totals_among, ungrouped, with_decimal_points
from steadybench.model.errors import FormatError

SEPARATORS = ",;\t"
_LINE_START = {
    d: re.compile(rf'"[^"]*+(?:"{d}|"?$)|[^\s{d}]++{d}[^\s{d}]*+(?:{d}|$)') for d in SEPARATORS
}
_MOST_LINES = 20  # of one cell
_LOG_START = re.compile(r"\[|[^,;:]*+: ")
_DIGIT_FIRST = re.compile(r"\s-?\d|\s(?i:nan|inf)\b")


class TableRow(NamedTuple):
    place: str
    cells: Record  # by the names of the columns, in lower case
    problem: str | None  # set if the cells may stand under the wrong names
    headings: Mapping[str, str] = {}  # as they are spelled, by those names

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
    counts: Sequence[str] = (),
) -> list[TableRow]:
    """The rows under each header that has `columns`, but for totals. Other lines are log text.

    Given the header, `fewest` says how many cells a whole row has at least. The columns
    `counts` hold whole numbers.
    """
    if columns[-1] not in output.text.lower():
        return []
    check_values(output.text, output.source, SEPARATORS)
    header: list[str] = []
    headings: dict[str, str] = {}
    rows: list[TableRow] = []
    separator, spaced, ends = ",", False, LastCells(output)
    for number, line in _records(output):
        place = f"{output.source}:{number}"
        if found := _header(line, columns, place):
            spelled, separator = found
            header = [name.lower() for name in spelled]
            headings = dict(zip(header, spelled, strict=True))
            spaced = f"{separator} " in line
            continue
        cells = split(line, separator, place) if header else []
        if not any(cells) or not _is_row(line, separator, len(cells), len(header)):
            continue
        is_odd = len(cells) < len(header) or _LOG_START.match(line)
        if is_odd and not spaced and _is_prose(line, separator):
            continue
        # Editors trim the tabs that end a line, and so its last cells if they are empty.
        is_short = separator != "\t" and len(cells) < fewest(header)
        problem = None
        if is_short or (number == output.unended_line and _ends_in_quotes(line, separator)):
            problem = incomplete(output, number, line)
        elif len(cells) > len(header) and (separator != "\t" or any(cells[len(header) :])):
            problem = f"{len(cells)} cells under {len(header)} columns: {quoted(line)}"
        elif len(cells) == len(header):
            problem = ends.problem(number, cells[-1])
        named = dict(zip(header, cells, strict=False))
        named |= {name: ungrouped(named[name]) for name in counts if name in named}
        rows.append(TableRow(place, named, problem, headings))
        check_results(len(rows), output.source)
    if separator == ";":
        respelled = with_decimal_points([row.cells for row in rows], [row.place for row in rows])
        rows = [row._replace(cells=new) for row, new in zip(rows, respelled, strict=True)]
    return without_totals(rows)


def _records(output: Output) -> Iterator[tuple[int, str]]:
    """Its lines, joined where a cell in quotes has a line break."""
    lines = output.lines(" ")  # a tab at either end sets off an empty cell
    ahead = deque(islice(lines, _MOST_LINES))
    while ahead:
        number, line = ahead.popleft()
        if any(_ends_in_quotes(line, separator) for separator in SEPARATORS):
            closing = next((i for i, (_, text) in enumerate(ahead, 1) if text.count('"') % 2), 0)
            line = " ".join([line, *(ahead.popleft()[1] for _ in range(closing))])
        yield number, line
        ahead += islice(lines, _MOST_LINES - len(ahead))


def without_totals(rows: Sequence[TableRow]) -> list[TableRow]:
    totals = totals_among([row.cells for row in rows])
    return [row for index, row in enumerate(rows) if index not in totals]


def _ends_in_quotes(line: str, separator: str) -> bool:
    return line.count('"') % 2 == 1 and line.rpartition('"')[0][-1:] in ("", separator)


def _header(line: str, columns: Sequence[str], place: str) -> tuple[list[str], str] | None:
    folded = line.lower()
    for separator in SEPARATORS if all(column in folded for column in columns) else "":
        spelled = [name.lstrip("# ") for name in split(line, separator, place)]
        names = [name.lower() for name in spelled]
        if set(columns) <= set(names):
            twice = [name for name in columns if names.count(name) > 1]
            if twice:
                raise FormatError(f"{place}: two columns are named {twice[0]!r}")
            return spelled, separator
    return None


def _is_prose(line: str, separator: str) -> bool:
    return separator in line and line.count(separator) == line.count(f"{separator} ")


def _is_row(line: str, separator: str, cells: int, columns: int) -> bool:
    """A damaged row must not pass for log text: it has most of its cells, or begins like a row."""
    return cells > columns // 2 or bool(_LINE_START[separator].match(line))


class PipeRow(NamedTuple):
    """A row of a Markdown table, whose headings may repeat."""

    number: int
    header: list[str]
    cells: list[str]
    problem: str | None

    def named(self, source: str) -> TableRow:
        names = [name.lower() for name in self.header]
        cells = dict(zip(names, self.cells, strict=False))
        headings = dict(zip(names, self.header, strict=True))
        return TableRow(f"{source}:{self.number}", cells, self.problem, headings)


def pipe_rows(output: Output) -> Iterator[PipeRow]:
    """The rows of every Markdown table. A header is the line above a rule."""
    check_values(output.text, output.source, "|")
    lines = [(number, line) for number, line in output.lines() if line.startswith("|")]
    check_results(len(lines), output.source)
    header: list[str] = []
    for (number, line), (_, following) in pairwise([*lines, (0, "")]):
        cells = [cell.strip() for cell in line[1:].removesuffix("|").split("|")]
        if _is_rule(following):
            header = cells
        elif header and any(cells) and not _is_rule(line):
            whole = len(cells) == len(header) and line.endswith("|")
            problem = None if whole else incomplete(output, number, line)
            yield PipeRow(number, header, cells, problem)


def _is_rule(line: str) -> bool:
    return "-" in line and not line.strip("|-: ")


def aligned_rows(output: Output, columns: Sequence[str]) -> Iterator[TableRow]:
    """Columns that spaces set apart. pandas numbers the rows, under no heading."""
    check_values(output.text, output.source, " ")
    headings: dict[str, str] = {}
    ends = LastCells(output)
    for count, (number, line) in enumerate(output.lines()):
        check_results(count, output.source)
        ways = re.split(r"\s{2,}+", line), line.split()
        if header := next((way for way in ways if {*columns} <= {n.lower() for n in way}), None):
            headings = {name.lower(): name for name in header}
            continue
        fitting = [way for way in ways if len(way) == len(headings)]
        numbered = [way[1:] for way in ways if len(way) == len(headings) + 1 and way[0].isdigit()]
        cells = next(iter(numbered or fitting), ways[1])
        if headings and (numbered or fitting or cells[0].isdigit()) and _DIGIT_FIRST.search(line):
            whole = numbered or fitting
            problem = ends.problem(number, cells[-1]) if whole else incomplete(output, number, line)
            row = dict(zip(headings, cells, strict=False))
            yield TableRow(f"{output.source}:{number}", row, problem, headings)
