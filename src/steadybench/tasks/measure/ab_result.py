"""What `steadybench.ab` returns."""

from typing import Any

from steadybench.model.comparison import Comparison, Row
from steadybench.model.result import Result


class AbResult:
    """It prints as a table, and shows as a table and a plot in Jupyter."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison

    @property
    def rows(self) -> tuple[Row, ...]:
        """Each call after the first, against it. A row's `variant` is its call's name."""
        return self._comparison.versus

    @property
    def results(self) -> tuple[Result, ...]:
        """Each call's own time and rates, in the order of the calls."""
        return self._comparison.run.results

    def to_json(self) -> dict[str, Any]:
        """What `steadybench run --format json` prints, as plain data."""
        from steadybench.report.comparison.json_csv import comparison_document

        return comparison_document(self._comparison, with_results=True, every_side=False)

    def __repr__(self) -> str:
        from steadybench.report.comparison.versus_views import versus_text

        return versus_text(self._comparison).rstrip()

    def _repr_html_(self) -> str:
        from steadybench.report.comparison.versus_views import versus_html

        return versus_html(self._comparison)
