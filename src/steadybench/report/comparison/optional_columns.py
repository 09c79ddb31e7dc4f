"""Rates, the other clock, `reference`, `machine` and `memory`: shown if some row has a value."""

from collections.abc import Callable, Sequence
from functools import partial

from steadybench.model.comparison import Row
from steadybench.model.display_units import ABSENT
from steadybench.model.result import Result
from steadybench.report.comparison.layout import Layout
from steadybench.report.comparison.rate_cells import FIGURES, figure_cells
from steadybench.report.output import formatting

Cell = Callable[[Row | Result], str]


def extra_columns(layout: Layout, entries: Sequence[Row | Result]) -> dict[str, Cell]:
    def reference(entry: Row | Result) -> str:
        result = layout.result(entry)
        return formatting.value(result.reference_value, result.unit) if result else ABSENT

    def machine(entry: Row | Result) -> str:
        moved = entry.machine_change if isinstance(entry, Row) else None
        return formatting.change(moved, entry.unit, entry.lower_is_better)

    def memory(entry: Row | Result) -> str:
        is_ab = layout.comparison.base_run and not layout.comparison.of_commands
        result = None if is_ab else layout.result(entry)  # there, a change of it is a cause
        return f"{result.max_rss / 2**20:.1f} MiB" if result and result.max_rss else ABSENT

    def figure(title: str, entry: Row | Result) -> str:
        values = (entry.base, entry.new) if isinstance(entry, Row) else (entry.value,)
        return figure_cells(layout.result(entry), entry.rates, values).get(title, ABSENT)

    columns: dict[str, Cell] = {title: partial(figure, title) for title in FIGURES}
    columns |= {"reference": reference, "machine": machine, "memory": memory}
    return {
        title: cell
        for title, cell in columns.items()
        if any(cell(entry) != ABSENT for entry in entries)
    }
