"""Implementations side by side: the reports' tables, words and plots, as the pages draw them."""

from msgspec import structs

from steadybench.dashboard.figures import figures_of
from steadybench.dashboard.files import Data
from steadybench.model.comparison import Comparison
from steadybench.model.display_units import ABSENT, fitting, with_units
from steadybench.model.method_settings import CLOCK
from steadybench.model.result import Result
from steadybench.model.sweeps import number_in
from steadybench.report.comparison import versus_wording
from steadybench.report.comparison.rate_cells import figures_legend
from steadybench.report.comparison.versus_tables import Entry, Size, VersusTable, versus_tables
from steadybench.report.comparison.versus_writers import remarks
from steadybench.report.plots.panels import Panel, panels_of


def versus_data(comparison: Comparison) -> list[Data]:
    return [_table(table, comparison) for table in versus_tables(comparison)]


def _table(table: VersusTable, comparison: Comparison) -> Data:
    results = _results(table)
    named = (name for size in table.sizes for name in size.parameters)
    parameters = list(dict.fromkeys(named)) if len(table.sizes) > 1 else []
    run = structs.replace(comparison.run, results=tuple(results))
    alone = Comparison(run=run, versus=tuple(table.rows), threshold=table.threshold)
    return {
        "title": table.title,
        "names": table.names,
        "members": [result.key for result in results],
        "parameters": parameters,
        "is_speed": versus_wording.is_of_speed(table),
        "sizes": [_size(size, parameters) for size in table.sizes],
        "remarks": remarks(table, with_failures=True),
        "legend": figures_legend(results),
        "panels": list(map(_panel, panels_of(alone))),
    }


def _results(table: VersusTable) -> list[Result]:
    measured = (entry.result for entry in table.entries)
    return list(filter(None, [*measured, *(size.lost for size in table.sizes)]))


def _size(size: Size, parameters: list[str]) -> Data:
    values = [entry.value for entry in size.entries]
    entries = [
        _entry(entry) | {"value": text, "figures": figures_of(entry.result, entry.rates, values)}
        for entry, text in zip(size.entries, with_units(size.unit, *values), strict=True)
    ]
    return {
        "place": [str(size.parameters.get(name, ABSENT)) for name in parameters],
        "entries": entries,
        "lost": size.lost and _identity(size.lost),
    }


def _entry(entry: Entry) -> Data:
    return (_identity(entry.result) if entry.result else {"status": entry.status}) | {
        "name": entry.name,
        "verdict": entry.row and entry.row.verdict,
        "outcome": versus_wording.outcome(entry),
        "interval": versus_wording.interval(entry.row),
    }


def _identity(result: Result) -> Data:
    clock = result.settings.get(CLOCK)
    return {"suite": result.suite, "label": result.label, "status": result.status, "clock": clock}


def _panel(panel: Panel) -> Data:
    """Its curves are pairs, since a script would reorder keys that look like numbers."""
    heights = (mark.value for own in panel.values.values() for mark in own)
    # A rate keeps the unit that it has in the table.
    factor, unit = fitting(panel.unit, *heights) if panel.lower_is_better else (1, panel.unit)
    values = [
        (name, [(mark.tick, mark.value * factor) for mark in own])
        for name, own in panel.values.items()
    ]
    return {
        "title": panel.title,
        "axis": panel.axis,
        "ticks": [(tick, number_in(tick) if panel.axis else None) for tick in panel.ticks],
        "unit": unit,
        "lower_is_better": panel.lower_is_better,
        "values": values,
        "peak": panel.peak and panel.peak * factor,
        "comparison": panel.comparison,
        "speedups": list(panel.speedups.items()),
    }
