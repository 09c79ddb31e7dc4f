"""The columns `reference`, `machine` and `memory`, each shown only if some row has a value."""

from collections.abc import Callable, Sequence

from steadybench.model.comparison import Row
from steadybench.model.display_units import ABSENT
from steadybench.model.result import Result
from steadybench.report.comparison.layout import Layout
from steadybench.report.output import formatting

Cell = Callable[[Row | Result], str]


def extra_columns(layout: Layout, entries: Sequence[Row | Result]) -> dict[str, Cell]:
    def reference(entry: Row | Result) -> str:
        result = layout.result(entry)
        return formatting.value(result.reference_value, result.unit) if result else ABSENT

    def machine(entry: Row | Result) -> str:
        return formatting.percent(entry.machine_change if isinstance(entry, Row) else None)

    def memory(entry: Row | Result) -> str:
        is_ab = layout.comparison.base_run and not layout.comparison.of_commands
        result = None if is_ab else layout.result(entry)  # there, a change of it is a cause
        return f"{result.max_rss / 2**20:.1f} MiB" if result and result.max_rss else ABSENT

    columns: dict[str, Cell] = {"reference": reference, "machine": machine, "memory": memory}
    return {
        title: cell
        for title, cell in columns.items()
        if any(cell(entry) != ABSENT for entry in entries)
    }
