"""Sweeps as the pages draw them: a curve for each side, and the places where they cross."""

from collections.abc import Sequence

from steadybench.dashboard.files import Data
from steadybench.model.comparison import Comparison, Row
from steadybench.model.result import Result
from steadybench.model.sweeps import number_in, sweeps_in
from steadybench.report.comparison.sweep_curves import Curves


def sweeps_data(comparison: Comparison) -> list[Data]:
    run, rows = comparison.run, comparison.rows
    side = "this run" if any(row.baseline == run.name for row in rows) else run.name
    judged = sweeps_in([row for row in rows if row.baseline])
    sweeps: dict[str, Sequence[Row] | Sequence[Result]] = {**sweeps_in(run.results), **judged}
    found = (_sweep(title, members, side) for title, members in sweeps.items())
    return [sweep for sweep in found if len(sweep["ticks"]) > 1]


def _sweep(title: str, members: Sequence[Row] | Sequence[Result], side: str) -> Data:
    curves = Curves(members, side)
    return {
        "title": title,
        "members": list(dict.fromkeys(member.key for member in members)),
        "unit": members[0].unit,
        "lower_is_better": members[0].lower_is_better,
        "axis": curves.axis,
        "ticks": [(tick, number_in(tick)) for tick in curves.ticks],
        "curves": [
            {
                "title": str(trace) or title,
                "side": trace.side,
                "choice": trace.choice,
                "values": [values.get(tick) for tick in curves.ticks],
            }
            for trace, values in curves.values.items()
        ],
        "crossings": list(curves.crossings()),
    }
