"""A comparison cut down to what `--filter` selects."""

from msgspec import structs

from steadybench.model.comparison import Comparison
from steadybench.model.run import Run
from steadybench.model.selection import selects


def selected(comparison: Comparison, pattern: str | None) -> Comparison:
    def side(run: Run) -> Run:
        return structs.replace(run, results=tuple(r for r in run.results if selects(pattern, r)))

    run, *further = map(side, comparison.new_runs)
    keys = {result.key for each in (run, *further) for result in each.results}
    return structs.replace(
        comparison,
        run=run,
        further_runs=tuple(further),
        base_run=comparison.base_run and side(comparison.base_run),
        rows=tuple(row for row in comparison.rows if row.key in keys or selects(pattern, row)),
        versus=tuple(row for row in comparison.versus if row.key in keys),
    )
