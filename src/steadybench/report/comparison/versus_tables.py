"""Implementations by sweep, size and name: what every table, sentence and plot of them reads."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from steadybench.model.benchmark import Parameters
from steadybench.model.comparison import Comparison, Row
from steadybench.model.implementation import PARAMETER
from steadybench.model.metrics import without_metric
from steadybench.model.rates import Rate, rates_of
from steadybench.model.result import Key, Result
from steadybench.model.sweeps import in_sweep_order
from steadybench.report.comparison.grouping import group_by


class Entry(NamedTuple):
    """One implementation at one size."""

    name: str
    value: float | None
    rates: list[Rate]
    result: Result | None  # a filter may have left it out
    row: Row | None = None  # against the first, which itself has none

    @property
    def status(self) -> str:
        return self.result.status if self.result else "ok"


class Size(NamedTuple):
    """One case of a sweep. Where it ended before it named its implementations, it has `lost`."""

    suite: str
    sweep: str
    parameters: Parameters
    unit: str
    entries: list[Entry]
    lost: Result | None = None


class VersusTable(NamedTuple):
    title: str
    first: str
    sizes: list[Size]
    threshold: float

    @property
    def entries(self) -> list[Entry]:
        return [entry for size in self.sizes for entry in size.entries]

    @property
    def rows(self) -> list[Row]:
        return [entry.row for entry in self.entries if entry.row]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.first, *(entry.name for entry in self.entries)]))


def versus_tables(comparison: Comparison) -> list[VersusTable]:
    """One for each sweep and metric, or for a case that is in no sweep."""
    if not comparison.versus:
        return []
    results = {result.key: result for result in comparison.run.results}
    firsts = {
        (one.suite, own.case): one
        for one in results.values()
        if (own := one.implementation) and own.is_first
    }
    lost = [one for one in results.values() if one.status != "ok" and not one.implementation]
    groups = group_by(comparison.versus, lambda row: (row.suite, _title(row), row.baseline))
    suites = Counter(title for _, title in {key[:2] for key in groups})
    tables = []
    for (suite, title, first), rows in groups.items():
        cases = group_by(rows, lambda row: row.case)
        sizes = [_size(own, firsts.get((suite, case)), results) for case, own in cases.items()]
        sizes += (
            Size(suite, one.sweep, one.parameters, "", [], one)
            for one in lost
            if one.sweep and (one.suite, one.sweep) == (suite, title)
        )
        name = f"{suite}: {title}" if suites[title] > 1 else title
        if len(sizes) == 1 and sizes[0].parameters:  # which then get no columns
            name = name.removesuffix(title) + rows[0].case
        tables.append(VersusTable(name, first, in_sweep_order(sizes), comparison.threshold))
    return tables


def _title(row: Row) -> str:
    if not row.sweep:
        return row.case
    return without_metric(row.sweep) + row.case.removeprefix(without_metric(row.case))


def _size(rows: Sequence[Row], first: Result | None, results: dict[Key, Result]) -> Size:
    one = next((row for row in rows if row.new is not None), rows[0])
    base = first.value if first else one.base
    unit = one.unit or (first.unit if first else "")
    rates = first.rates if first else rates_of(one.work, base, unit)
    entries = [Entry(one.baseline, base, rates, first)]
    for row in rows:
        result = results.get(row.key)
        # A row's value shows its speed-up exactly, unless the row is of the means.
        is_of_values = row.base is not None and base is not None and math.isclose(row.base, base)
        value = result.value if result and not is_of_values else row.new
        entries.append(
            Entry(row.variant or "", value, rates_of(row.work, value, unit), result, row)
        )
    parameters = {name: value for name, value in one.parameters.items() if name != PARAMETER}
    return Size(one.suite, one.sweep, parameters, unit, entries)
