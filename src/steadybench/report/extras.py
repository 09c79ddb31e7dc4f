"""The columns that a table has only where some line of it fills them."""

from collections.abc import Callable, Sequence

from steadybench.model.comparison import Row
from steadybench.model.result import Result
from steadybench.report import wording
from steadybench.report.digest import Digest

Cell = Callable[[Row | Result], str]


def extra_columns(digest: Digest, entries: Sequence[Row | Result]) -> dict[str, Cell]:
    def reference(entry: Row | Result) -> str:
        result = digest.result(entry)
        return wording.value(result.reference_value, result.unit) if result else wording.ABSENT

    def machine(entry: Row | Result) -> str:
        return wording.percent(entry.machine_change if isinstance(entry, Row) else None)

    def memory(entry: Row | Result) -> str:
        result = digest.result(entry)
        return f"{result.max_rss / 2**20:.1f} MiB" if result and result.max_rss else wording.ABSENT

    columns: dict[str, Cell] = {"reference": reference, "machine": machine, "memory": memory}
    return {
        title: cell
        for title, cell in columns.items()
        if any(cell(entry) != wording.ABSENT for entry in entries)
    }
