"""Sweeps as the pages draw them: a curve for each side, and the places where they cross."""

from collections.abc import Container, Sequence

from steadybench.dashboard.figures import figures_of
from steadybench.dashboard.files import Data
from steadybench.model.comparison import Comparison, Row
from steadybench.model.result import Key, Result
from steadybench.model.sweeps import number_in, sweeps_in
from steadybench.report.comparison.grouping import worded
from steadybench.report.comparison.sweep_curves import CurveKey, Curves


def sweeps_data(comparison: Comparison, rows: Sequence[Row], tabled: Container[Key]) -> list[Data]:
    """`rows` are in the page's order. Results that are `tabled` elsewhere are left out."""
    run = comparison.run
    side = "this run" if any(row.baseline == run.name for row in rows) else run.name
    judged = sweeps_in([row for row in rows if row.baseline and row.key not in tabled])
    measured = sweeps_in(result for result in run.results if result.key not in tabled)
    sweeps: dict[str, Sequence[Row] | Sequence[Result]] = {**measured, **judged}
    places = {id(row): place for place, row in enumerate(rows)} if judged else {}
    found = (_sweep(title, members, side, places) for title, members in sweeps.items())
    return [sweep for sweep in found if len(sweep["ticks"]) > 1]


def _sweep(
    title: str, members: Sequence[Row] | Sequence[Result], side: str, places: dict[int, int]
) -> Data:
    curves = Curves(members, side)
    points = _by_point(members, curves.axis, side)
    has_rates = any(member.work for member in members)

    def curve(trace: CurveKey) -> Data:
        own = [points.get((trace, tick)) for tick in curves.ticks]
        data: Data = {
            "title": str(trace) or title,
            "side": trace.side,
            "choice": trace.choice,
            "values": [curves.values[trace].get(tick) for tick in curves.ticks],
        }
        if any(isinstance(one, Row) for one in own):
            data["rows"] = [places.get(id(one)) for one in own]
        elif has_rates and any(own):
            data["figures"] = [
                figures_of(one, one.rates, [one.value]) if isinstance(one, Result) else {}
                for one in own
            ]
        return data

    # The page finds the others by their rows.
    unjudged = [member.key for member in members if isinstance(member, Result)]
    return {
        "title": title,
        "members": unjudged,
        "unit": members[0].unit,
        "lower_is_better": members[0].lower_is_better,
        "axis": curves.axis,
        "ticks": [(tick, number_in(tick)) for tick in curves.ticks],
        "curves": list(map(curve, curves.values)),
        "crossings": list(curves.crossings()),
    }


def _by_point(
    members: Sequence[Row] | Sequence[Result], axis: str, side: str
) -> dict[tuple[CurveKey, str], Row | Result]:
    """By curve and tick. A row goes with its new value."""
    points = {}
    for member in members:
        name = (member.variant or side) if isinstance(member, Row) else ""
        trace = CurveKey(name, worded(member.parameters, without=axis), False)
        points[trace, str(member.parameters.get(axis))] = member
    return points
