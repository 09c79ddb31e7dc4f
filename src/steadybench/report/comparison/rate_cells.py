"""What stands beside a time: the other clock's reading, its rates, and the share of the peak."""

import math
from collections.abc import Sequence

from steadybench.model.display_units import fitting, with_unit
from steadybench.model.rates import BYTE_RATE, Rate
from steadybench.model.result import Result
from steadybench.model.units import format_value

KERNELS, HOST, PEAK, _ITEM_RATE = "kernels", "host", "peak", "items/s"
FIGURES = (KERNELS, HOST, BYTE_RATE, PEAK, "TFLOP/s", _ITEM_RATE)  # the columns, in their order
_PREFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))
_LEGENDS = {
    KERNELS: "Kernels: the GPU's time for a call's kernels and copies; in `ab`, the new side's.",
    HOST: "Host: a call's time by the host's clock, until the device was done.",
}


def figure_cells(
    result: Result | None, rates: Sequence[Rate], values: Sequence[float | None]
) -> dict[str, str]:
    """By the titles of `FIGURES`, those that it has. Times get the unit that fits `values`."""
    cells = {}
    if result:
        for title, time in _other_clock(result).items():
            factor, unit = fitting(result.unit, *values)
            cells[title] = with_unit(format_value(time * factor), unit)
    for rate in rates:
        cells[rate.unit] = rate_figure(rate.value, rate.unit)
        if rate.peak_share is not None:
            cells[PEAK] = f"{_three_digits(round(rate.peak_share * 100, 0))}%"
    return cells


def rate_figure(value: float, unit: str) -> str:
    """Without the unit, which heads its column. Items get a prefix, as in "1.2 G"."""
    for size, prefix in _PREFIXES if unit == _ITEM_RATE else ():
        if float(f"{value:.3g}") >= size:
            return f"{_three_digits(value / size)} {prefix}"
    return _three_digits(value)


def figures_legend(results: Sequence[Result]) -> list[str]:
    """What the columns mean whose titles do not say it."""
    clocks = {title for result in results for title in _other_clock(result)}
    lines = [text for title, text in _LEGENDS.items() if title in clocks]
    shares = [rate.peak_share for one in results for rate in one.rates if rate.peak_share]
    if not shares:
        return lines
    peaks = {one.work.peak_bandwidth for one in results if one.work and one.work.peak_bandwidth}
    known = " or ".join(_three_digits(peak / 1e9) for peak in sorted(peaks))
    lines.append(f"Peak: the share of the {known} {BYTE_RATE} that the GPU's memory can give.")
    if max(shares) > 1:
        lines.append("Over 100% means that the data came from the GPU's cache, which is faster.")
    return lines


def _other_clock(result: Result) -> dict[str, float]:
    times = {KERNELS: result.device_time, HOST: result.host_time}
    return {title: time for title, time in times.items() if time is not None}


def _three_digits(number: float) -> str:
    """Or all before the point, and with no exponent while that can be read."""
    if not 1e-6 <= number < 1e7:
        return f"{number:.3g}"
    decimals = max(2 - math.floor(math.log10(number)), 0)
    return f"{number:.{decimals}f}".rstrip("0").rstrip(".") if decimals else f"{number:.0f}"
