"""The table of `time`: each command under the first, in the order in which they were given."""

from collections.abc import Iterator
from typing import NamedTuple

from steadybench.model.comparison import Row
from steadybench.model.display_units import with_units
from steadybench.model.notes.judging import Judging
from steadybench.model.result import Result
from steadybench.model.sweeps import with_sweeps_in_order
from steadybench.report.comparison.layout import Layout
from steadybench.report.comparison.optional_columns import extra_columns
from steadybench.report.output import formatting


class TableLine(NamedTuple):
    entry: Row | Result  # a result is the base of the rows after it
    cells: list[str]


def command_table(layout: Layout) -> tuple[list[str], list[TableLine]]:
    """The titles and cells of the columns before the command. Empty columns are left out."""
    commands = [one for group in _groups(layout) for one in _command_lines(layout, group)]
    extras = extra_columns(layout, [one.entry for one in commands])
    titles = ["verdict", "value", "spread", "ratio", "change", "interval", "pairs"]
    used = [any(one.cells[place] for one in commands) for place in range(len(titles))]
    changes = [one.entry.change for one in commands if isinstance(one.entry, Row)]
    if all(change and change > 0 and formatting.is_large(change) for change in changes):
        used[titles.index("ratio")] = False  # each change reads as the same factor

    def filled(cells: list[str]) -> list[str]:
        return [cell for cell, is_used in zip(cells, used, strict=True) if is_used]

    return [*filled(titles), *extras], [
        TableLine(entry, [*filled(cells), *(cell(entry) for cell in extras.values())])
        for entry, cells in commands
    ]


def _groups(layout: Layout) -> list[list[Row | Result]]:
    """One for each metric and set of parameters."""
    base = layout.comparison.base_run
    results = with_sweeps_in_order([r for r in base.results if r.status == "ok"] if base else ())
    groups: dict[str, dict[str, list[Row | Result]]] = {}
    entries: list[Row | Result] = [*results, *(r for rs in layout.baselines.values() for r in rs)]
    for entry in entries:
        metric = entry.label.removeprefix(entry.benchmark or entry.label)
        groups.setdefault(metric, {}).setdefault(str(entry.parameters), []).append(entry)
    return [group for by_parameters in groups.values() for group in by_parameters.values()]


def _value(layout: Layout, entry: Row | Result) -> float | None:
    """The command's own. A row's `new` is its base times the change, so it has the base's noise."""
    if isinstance(entry, Row) and any(map(Judging.MEAN_SHOWN.is_kind_of, entry.notes)):
        return entry.new
    result = layout.result(entry)
    return result.value if result else None


def _command_lines(layout: Layout, group: list[Row | Result]) -> Iterator[TableLine]:
    numbers = (_value(layout, entry) for entry in group)
    for entry, value in zip(group, with_units(group[0].unit, *numbers), strict=True):
        result = layout.result(entry)
        own = [value, formatting.spread(result) if result else ""]
        if isinstance(entry, Result):
            yield TableLine(entry, ["base", *own, "", "", "", ""])
        else:
            ratio = "" if entry.change is None else f"{1 + entry.change:.2f}x"
            against = [ratio, formatting.row_change(entry), formatting.interval(entry)]
            yield TableLine(entry, [entry.verdict, *own, *against, str(entry.pairs or "")])
