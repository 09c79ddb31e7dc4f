"""A sweep as a curve for each side, and the places where the curves cross."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from steadybench.model.comparison import Row
from steadybench.model.result import Result
from steadybench.model.sweeps import number_in
from steadybench.model.text import printable
from steadybench.model.units import conversion
from steadybench.report.comparison.grouping import numeric_axis, worded
from steadybench.report.output import formatting
from steadybench.report.output.text_plots import (
    MARKS,
    SHARED_MARK,
    Curve,
    are_distinguishable,
    plot,
)

# Curves that have no verdicts against each other count as level within this.
_CLEAR_GAP = 0.05
_MOST_PLOTS, _FEWEST_TICKS = 6, 3


class CurveKey(NamedTuple):
    """One side, at one choice of the parameters that are not on the axis."""

    side: str
    choice: str
    is_base: bool

    def __str__(self) -> str:
        return printable(", ".join(filter(None, [self.side, self.choice])))


class Curves:
    def __init__(self, members: Sequence[Row] | Sequence[Result], new_name: str = "") -> None:
        self._first = members[0]
        self.axis = numeric_axis([member.parameters for member in members])
        self.values: dict[CurveKey, dict[str, float]] = {}
        self._verdicts: dict[tuple[CurveKey, str], str] = {}
        for member in members:
            if self.axis in member.parameters:
                self._add(member, new_name)
        ticks = {tick for values in self.values.values() for tick in values}
        self.ticks = sorted(ticks, key=lambda tick: (number_in(tick), tick))

    def drawing(self) -> list[str]:
        """Empty where there is no number to draw over, or too few to show a shape."""
        if len(self.ticks) < _FEWEST_TICKS:
            return []
        plots: dict[str, list[CurveKey]] = {}
        for trace in self.values:
            is_crowded = len(self.values) > len(MARKS)
            plots.setdefault(trace.choice if is_crowded else "", []).append(trace)
        drawn = [traces[: len(MARKS)] for traces in plots.values()][:_MOST_PLOTS]
        lines = [line for traces in drawn for line in ("", *self._plot(traces))][1:]
        rest = len(self.values) - sum(map(len, drawn))
        return [*lines, f"and {rest} more curves, which the table has"] if rest else lines

    def crossings(self) -> Iterator[tuple[str, str, str]]:
        """The tick before each crossover, the tick after it, and the sentence that tells of it."""
        has_base = any(trace.is_base for trace in self.values)
        traces, at = list(self.values), f"at {self.axis}"
        for one, other in combinations(traces, 2) if has_base or len(traces) <= len(MARKS) else ():
            if not has_base or (one.is_base and not other.is_base and one.choice == other.choice):
                leads = [(t, lead) for t in self.ticks if (lead := self._lead(one, other, t))]
                yield from (
                    (last, first, f"Crossover: {ahead} is better {at} {last}, {then} {at} {first}.")
                    for (last, ahead), (first, then) in pairwise(leads)
                    if ahead != then
                )

    def _add(self, member: Row | Result, new_name: str) -> None:
        tick, factor = str(member.parameters[self.axis]), conversion(member.unit, self._first.unit)
        choice = worded(member.parameters, without=self.axis)
        if isinstance(member, Row):
            trace = CurveKey(member.variant or new_name, choice, False)
            self._verdicts[trace, tick] = member.verdict
            base = None if member.base_unit is not None else member.base
            points = [(CurveKey(member.baseline, choice, True), base), (trace, member.new)]
        else:
            points = [(CurveKey("", choice, False), member.value)]
        for trace, value in points:
            if value is not None and factor and math.isfinite(value * factor):
                self.values.setdefault(trace, {})[tick] = value * factor

    def _lead(self, one: CurveKey, other: CurveKey, tick: str) -> CurveKey | None:
        if one.is_base:
            return {"regressed": one, "improved": other}.get(self._verdicts.get((other, tick), ""))
        first, second = (self.values[trace].get(tick) for trace in (one, other))
        if first is None or second is None or math.isclose(first, second, rel_tol=_CLEAR_GAP):
            return None
        return one if (first < second) == self._first.lower_is_better else other

    def _plot(self, traces: Sequence[CurveKey]) -> list[str]:
        curves: list[Curve] = [[self.values[t].get(tick) for tick in self.ticks] for t in traces]
        legend = [f"{mark} {trace}" for mark, trace in zip(MARKS, traces, strict=False)]
        legend = [*legend, f"{SHARED_MARK} several"] if len(traces) > 1 else []
        is_cost = self._first.lower_is_better
        better = "lower" if is_cost else "higher"
        title, unit = f"over {self.axis}; {better} is better", self._first.unit
        # Over a wide sweep the sides would share every row, so each is set against the first.
        # That would only magnify noise where no row has changed.
        is_noise = self._verdicts and not {"regressed", "improved"} & {*self._verdicts.values()}
        is_close = len(traces) > 1 and not is_noise and not are_distinguishable(curves)
        if is_close and (relative := _relative(curves)):
            title = f"against {traces[0]}, {title}"
            lines = plot(self.ticks, relative, lambda one: formatting.change(one, unit, is_cost))
        else:
            lines = plot(self.ticks, curves, lambda value: formatting.value(value, unit))
        return list(map(printable, ["   ".join([*legend, f"({title})"]), *lines]))


def _relative(curves: Sequence[Curve]) -> list[Curve]:
    if not all(curves[0]):
        return []
    changes: list[Curve] = [
        [
            v / first - 1 if v is not None and first else None
            for v, first in zip(c, curves[0], strict=True)
        ]
        for c in curves
    ]
    return changes if all(math.isfinite(v or 0) for curve in changes for v in curve) else []
