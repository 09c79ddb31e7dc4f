"""A table of implementations as cells of text, arranged to fit a width."""

from collections.abc import Sequence
from typing import NamedTuple

from steadybench.model import units
from steadybench.model.display_units import ABSENT, with_units
from steadybench.model.implementation import PARAMETER
from steadybench.model.method_settings import CLOCK
from steadybench.model.text import printable
from steadybench.report.comparison import versus_wording
from steadybench.report.comparison.grouping import worded
from steadybench.report.comparison.rate_cells import FIGURES, figure_cells
from steadybench.report.comparison.versus_tables import Entry, Size, VersusTable
from steadybench.report.output.terminal import cell_len

USUAL_WIDTH = 110  # where there is no terminal: what a comment or a notebook shows whole
_VALUE, _OUTCOME, _INTERVAL = "value", "outcome", "interval"
_COLUMNS = (_VALUE, CLOCK, *FIGURES, _OUTCOME, _INTERVAL)  # of one implementation


class GridLine(NamedTuple):
    cells: list[str]  # a single one is a heading
    verdict: str = ""


class Grid(NamedTuple):
    title: str
    header: list[str]
    align: str
    lines: list[GridLine]

    @property
    def width(self) -> int:
        columns = zip(self.header, *(line.cells for line in self.lines), strict=True)
        return sum(max(cell_len(printable(cell)) for cell in own) + 2 for own in columns) - 2


def grid_of(table: VersusTable, width: int = USUAL_WIDTH, *, cells_wrap: bool = False) -> Grid:
    """A line for each size if that fits, and else for each size and implementation.

    If that is too wide as well, and only a line's end can wrap, the users' words go there.
    """
    cells = _Cells(table)
    if len(table.sizes) > 1 and (wide := cells.side_by_side()).width <= width:
        return wide
    stacked = cells.stacked()
    return stacked if cells_wrap or stacked.width <= width else cells.names_last()


class _Cells:
    def __init__(self, table: VersusTable) -> None:
        self._table = table
        clocks = {_clock(entry) for entry in table.entries} - {""}
        self._title = table.title
        if len(clocks) == 1 and all(units.is_time(row.unit) for row in table.rows):
            self._title = f"{table.title}, by the {min(clocks)}'s clock".removeprefix(", ")
        self._by_size = [_size_cells(size, len(clocks) > 1) for size in table.sizes]
        named = (name for size in table.sizes for name in size.parameters)
        self._parameters = list(dict.fromkeys(named)) if len(table.sizes) > 1 else []
        is_speed = versus_wording.is_of_speed(table)
        is_time = is_speed and all(units.is_time(row.unit) for row in table.rows)
        self._titles = {
            _VALUE: "time" if is_time else "value",
            _OUTCOME: "speed-up" if is_speed else "verdict",
        }

    def side_by_side(self) -> Grid:
        names = self._table.names
        columns = [(name, column) for name in names for column in self._used([name])]
        lines = []
        for size, cells in zip(self._table.sizes, self._by_size, strict=True):
            own = [cells.get(name, {}).get(column, "") for name, column in columns]
            own[0] = size.lost.status if size.lost else own[0]
            verdict = _verdict(size.entries[-1]) if len(names) == len(size.entries) == 2 else ""
            lines.append(GridLine([*self._place(size), *own], verdict))
        header = [name if one == _VALUE else self._titles.get(one, one) for name, one in columns]
        align = ">" * len(self._parameters) + _align([column for _, column in columns])
        return Grid(self._title, [*self._parameters, *header], align, lines)

    def stacked(self) -> Grid:
        columns, lines = self._used(self._table.names), []
        for size, cells in zip(self._table.sizes, self._by_size, strict=True):
            place = self._place(size)
            for name, own, verdict in _lines(size, cells, columns):
                lines.append(GridLine([*place, name, *own], verdict))
                place = [""] * len(place)
        header = [*self._parameters, PARAMETER, *(self._titles.get(one, one) for one in columns)]
        return Grid(self._title, header, f"{'>' * len(self._parameters)}<{_align(columns)}", lines)

    def names_last(self) -> Grid:
        columns, lines = self._used(self._table.names), []
        for size, cells in zip(self._table.sizes, self._by_size, strict=True):
            lines += [GridLine([worded(size.parameters)])] * bool(self._parameters)
            for name, own, verdict in _lines(size, cells, columns):
                lines.append(GridLine([*own, name], verdict))
        header = [*(self._titles.get(one, one) for one in columns), PARAMETER]
        return Grid(self._title, header, f"{_align(columns)}<", lines)

    def _used(self, names: Sequence[str]) -> list[str]:
        own = [cells[name] for cells in self._by_size for name in names if name in cells]
        return [one for one in _COLUMNS if one == _VALUE or any(cells.get(one) for cells in own)]

    def _place(self, size: Size) -> list[str]:
        return [str(size.parameters.get(name, ABSENT)) for name in self._parameters]


def _size_cells(size: Size, names_clocks: bool) -> dict[str, dict[str, str]]:
    """For each implementation, by column. All the times of a size have one unit."""
    values = [entry.value for entry in size.entries]
    found = {}
    for entry, value in zip(size.entries, with_units(size.unit, *values), strict=True):
        cells = {_VALUE: entry.status}
        if entry.status == "ok":
            cells |= figure_cells(entry.result, entry.rates, values)
            cells |= {_VALUE: value, CLOCK: _clock(entry) * names_clocks}
            cells[_OUTCOME] = versus_wording.outcome(entry)
            cells[_INTERVAL] = versus_wording.interval(entry.row)
        found[entry.name] = cells
    return found


def _lines(
    size: Size, cells: dict[str, dict[str, str]], columns: Sequence[str]
) -> list[tuple[str, list[str], str]]:
    """Name, cells and verdict of each implementation."""
    if size.lost:
        return [(ABSENT, [size.lost.status, *[""] * len(columns[1:])], "")]
    return [
        (entry.name, [cells[entry.name].get(column, "") for column in columns], _verdict(entry))
        for entry in size.entries
    ]


def _verdict(entry: Entry) -> str:
    return entry.row.verdict if entry.row else ""


def _clock(entry: Entry) -> str:
    own = entry.result.settings.get(CLOCK) if entry.result else entry.row and entry.row.clock
    return own if own in ("host", "device") and entry.status == "ok" else ""


def _align(columns: Sequence[str]) -> str:
    return "".join("<" if one in (CLOCK, _OUTCOME, _INTERVAL) else ">" for one in columns)
