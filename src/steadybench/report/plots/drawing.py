"""Panels as a picture, by matplotlib: values on the left, and speed-ups on the right."""

import io
import math
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from steadybench.model.sweeps import number_in
from steadybench.model.text import printable
from steadybench.model.units import is_time
from steadybench.report.output import formatting
from steadybench.report.plots.panels import Mark, Panel

# Okabe and Ito's, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#999999")
_MARKERS = "osD^vP"
_GREY = "#858585"  # as legible on black as on white
_WIDTH, _CURVES_HEIGHT, _BAR_HEIGHT, _FRAME_HEIGHT = 10.0, 3.8, 0.26, 1.2  # inches
_MOST_PANELS = 24  # a longer picture takes a minute to draw, and no viewer shows it
_MOST_TICKS = 12
_LOGARITHMIC_FROM = 20  # times between the least and the greatest value
_LEAST_SPAN = 1.05  # of the axis of speed-ups on each side of 1, so that noise looks small
_NAME_WIDTH, _NAME_LINES = 44, 2
_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # users' dollar signs
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": _GREY,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, and the viewer has fonts for every script
    "svg.hashsalt": "steadybench",
}
_INKS = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(panels: Sequence[Panel], file_format: str, *, on_any_page: bool = False) -> bytes:
    """A "png", "svg" or "pdf". `on_any_page` makes it transparent, with grey ink."""
    shown, out = panels[:_MOST_PANELS], io.BytesIO()
    heights = list(map(_height, shown))
    own_style = _STYLE | dict.fromkeys(_INKS if on_any_page else (), _GREY)
    with style.context(["default", own_style]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of each letter that the font lacks
        width = _WIDTH * (0.8 if on_any_page else 1)
        figure = Figure(figsize=(width, sum(heights)), layout="constrained")
        parts = figure.subfigures(len(shown), height_ratios=heights, squeeze=False)
        for [part], panel in zip(parts, shown, strict=True):
            part.set_facecolor("none")
            _draw_panel(part, panel, _looks(panel, shown))
        if rest := len(panels) - len(shown):
            figure.supxlabel(f"{rest} more panels are left out; --filter chooses among them.")
        metadata = _UNDATED.get(file_format)
        figure.savefig(out, format=file_format, dpi=130, transparent=on_any_page, metadata=metadata)
    return out.getvalue()


def _height(panel: Panel) -> float:
    if panel.axis:
        return _CURVES_HEIGHT
    return _FRAME_HEIGHT + _BAR_HEIGHT * len(panel.ticks) * (len(panel.values) + 0.5)


def _looks(panel: Panel, panels: Sequence[Panel]) -> dict[str, int]:
    """Which colour and marker each side has: the same in all panels, if there are enough."""
    sides = list(dict.fromkeys(side for one in panels for side in one.values))
    sides = sides if len(sides) <= len(_COLOURS) else list(panel.values)
    return {side: sides.index(side) for side in panel.values}


def _draw_panel(part: SubFigure, panel: Panel, looks: Mapping[str, int]) -> None:
    [axes] = part.subplots(1, 1 + bool(panel.speedups), squeeze=False, sharey=not panel.axis)
    part.suptitle(_short(panel.title, 2 * _NAME_WIDTH), x=0.01, ha="left", weight="bold")
    (_curves if panel.axis else _bars)(axes, panel, looks)
    if any(looks) and (panel.axis or any(panel.ticks)):
        handles = [
            Line2D([], [], color=_colour(n), marker=_marker(n))
            if panel.axis
            else Patch(color=_colour(n))
            for n in looks.values()
        ]
        names = [_short(side) for side in looks]
        columns = max(2 * _NAME_WIDTH // (max(map(len, names)) + 4), 2)
        part.legend(handles, names, loc="outside lower center", ncols=columns)


def _curves(axes: Sequence[Axes], panel: Panel, looks: Mapping[str, int]) -> None:
    sizes = [number_in(tick) or 0.0 for tick in panel.ticks]
    step = math.ceil(len(sizes) / _MOST_TICKS)
    for plot, series in zip(axes, (panel.values, panel.speedups), strict=False):
        for side, marks in series.items():
            place = looks.get(side, 0)
            plot.errorbar(
                [number_in(mark.tick) or 0.0 for mark in marks],
                [mark.value for mark in marks],
                yerr=_errors(marks) if series is panel.speedups else None,
                color=_colour(place),
                marker=_marker(place),
                markersize=4,
                capsize=3,
            )
        if _is_geometric(sizes):
            plot.set_xscale("log")
        is_crowded = sum(map(len, panel.ticks[::step])) > 36
        labels = [_short(tick) for tick in panel.ticks[::step]]
        plot.set_xticks(sizes[::step], labels, rotation=45 if is_crowded else 0)
        plot.xaxis.set_minor_locator(NullLocator())
        plot.set_xlabel(_short(panel.axis))
        plot.grid()
    _value_axis(axes[0], "y", panel)
    if panel.speedups:
        _speedup_axis(axes[1], "y", panel)


def _bars(axes: Sequence[Axes], panel: Panel, looks: Mapping[str, int]) -> None:
    rank = {side: place for place, side in enumerate(looks)}

    def row(side: str, mark: Mark) -> float:
        return panel.ticks.index(mark.tick) * (len(looks) + 0.5) + rank.get(side, 0)

    for side, marks in panel.values.items():
        rows, values = [row(side, mark) for mark in marks], [mark.value for mark in marks]
        bars = axes[0].barh(rows, values, height=0.85, color=_colour(looks[side]))
        axes[0].bar_label(bars, [_with_unit(value, panel.unit) for value in values], padding=3)
    for side, marks in panel.speedups.items():
        axes[1].errorbar(
            [mark.value for mark in marks],
            [row(side, mark) for mark in marks],
            xerr=_errors(marks),
            fmt="o",
            color=_colour(looks.get(side, 0)),
            markersize=4,
            capsize=3,
        )
        for mark in marks:
            end = max(mark.value, *(mark.ends or (0,))), row(side, mark)
            text = formatting.times(mark.value)
            axes[1].annotate(text, end, (6, 0), textcoords="offset points", va="center")
    if any(panel.ticks):
        middles = [n * (len(looks) + 0.5) + (len(looks) - 1) / 2 for n in range(len(panel.ticks))]
        axes[0].set_yticks(middles, list(map(_short, panel.ticks)))
    else:  # one case, whose bars are named by their sides
        axes[0].set_yticks(list(rank.values()), list(map(_short, looks)))
    axes[0].invert_yaxis()
    axes[0].margins(x=0.15)
    for plot in axes:
        plot.grid(axis="x")
    _value_axis(axes[0], "x", panel)
    if panel.speedups:
        _speedup_axis(axes[1], "x", panel)


def _value_axis(plot: Axes, which: str, panel: Panel) -> None:
    values = [mark.value for marks in panel.values.values() for mark in marks] or [0.0]
    name = "time" if is_time(panel.unit) else panel.unit or "value"
    axis = _axis(
        plot, which, f"{name} ({'lower' if panel.lower_is_better else 'higher'} is better)"
    )
    if panel.peak:
        _rule(plot, which, panel.peak)
        at = (0.0, panel.peak) if which == "y" else (panel.peak, 1.0)
        coordinates = plot.get_yaxis_transform() if which == "y" else plot.get_xaxis_transform()
        side = "left" if which == "y" else "right"
        plot.text(*at, " memory's peak", transform=coordinates, va="bottom", ha=side, color=_GREY)
    if max(values) > _LOGARITHMIC_FROM * min(values) > 0:
        plot.set(**{f"{which}scale": "log"})
        _logarithmic_ticks(axis, max(values) / min(values))
    elif min(values) >= 0:
        plot.set(**{f"{which}lim": (0, 1.15 * max(*values, panel.peak or 0) or 1)})
    axis.set_major_formatter(FuncFormatter(lambda value, _: _with_unit(value, panel.unit)))


def _speedup_axis(plot: Axes, which: str, panel: Panel) -> None:
    """Logarithmic, so that twice as fast and twice as slow are equally far from 1."""
    marks = [mark for own in panel.speedups.values() for mark in own]
    ends = [end for mark in marks for end in (mark.value, *(mark.ends or ()))]
    low, high = min(*ends, 1 / _LEAST_SPAN), max(*ends, _LEAST_SPAN)
    room = (high / low) ** 0.06  # and more on the right of bars, for their figures
    plot.set(
        **{
            f"{which}scale": "log",
            f"{which}lim": (low / room, high * room ** (3 if which == "x" else 1)),
        }
    )
    axis = _axis(plot, which, panel.comparison)
    _logarithmic_ticks(axis, high / low)
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.4g}x"))
    _rule(plot, which, 1.0)


def _axis(plot: Axes, which: str, label: str) -> Axis:
    axis = plot.xaxis if which == "x" else plot.yaxis
    axis.set_label_text(_short(label))
    return axis


def _rule(plot: Axes, which: str, at: float) -> None:
    (plot.axvline if which == "x" else plot.axhline)(at, color=_GREY, linestyle="--", linewidth=1)


def _logarithmic_ticks(axis: Axis, span: float) -> None:
    steps = (1.0, 2.0, 5.0) if span < 1000 else (1.0,)
    few = MaxNLocator(6, steps=[1, 2, 5, 10])
    axis.set_major_locator(few if span < 6 else LogLocator(subs=steps))
    axis.set_minor_locator(NullLocator())


def _is_geometric(sizes: Sequence[float]) -> bool:
    """Whether the middle size is nearer to the ends' geometric mean than to their mean."""
    low, high = sizes[0], sizes[-1]
    middle = (sizes[len(sizes) // 2] + sizes[(len(sizes) - 1) // 2]) / 2
    return low > 0 and abs(middle - math.sqrt(low * high)) < abs(middle - (low + high) / 2)


def _errors(marks: Sequence[Mark]) -> list[list[float]]:
    ends = [(mark.value, mark.ends or (mark.value, mark.value)) for mark in marks]
    return [
        [max(value - low, 0) for value, (low, _) in ends],
        [max(high - value, 0) for value, (_, high) in ends],
    ]


def _colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def _marker(place: int) -> str:
    return _MARKERS[place % len(_MARKERS)]


def _with_unit(value: float, unit: str) -> str:
    """Each time has the unit that fits it. Other units are left to the axis' label."""
    if is_time(unit) and value:
        return printable(formatting.value(value, unit))
    for size, prefix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if abs(value) >= size:
            return f"{value / size:.4g} {prefix}"
    return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"


def _short(name: str, width: int = _NAME_WIDTH) -> str:
    """In two lines. Longer names lose their middle, since their ends tell them apart."""
    text, most = printable(name), width * _NAME_LINES
    if len(text) > most:
        return f"{text[: width - 1]}…\n{text[-width:]}"
    lines = textwrap.wrap(text, width)
    return "\n".join(lines if len(lines) <= _NAME_LINES else [text[:width], text[width:]])
