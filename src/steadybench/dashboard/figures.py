"""What the pages show beside a time, in the reports' words: its rates, and the other clock."""

from collections.abc import Sequence

from steadybench.dashboard.files import Data
from steadybench.model.rates import Rate
from steadybench.model.result import Result
from steadybench.report.comparison.rate_cells import HOST, KERNELS, PEAK, figure_cells


def has_figures(result: Result) -> bool:
    return bool(result.work or result.device_time is not None or result.host_time is not None)


def figures_of(
    result: Result | None, rates: Sequence[Rate], beside: Sequence[float | None]
) -> Data:
    """The other clock's time gets the unit that suits the values `beside` it."""
    cells = figure_cells(result, rates, beside)
    clocks = {title: cells.pop(title) for title in (KERNELS, HOST) if title in cells}
    said = [f"{text} {'of peak' if title == PEAK else title}" for title, text in cells.items()]
    return clocks | {"rates": said}
