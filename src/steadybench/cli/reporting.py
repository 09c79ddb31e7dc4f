"""The flags that shape a printed report and its exit code."""

import re
import sys
from dataclasses import dataclass
from typing import Annotated

import typer
from msgspec import structs

from steadybench.cli import options
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.outcome import FailPolicy
from steadybench.report.render import render_comparison


@dataclass(frozen=True)
class Report:
    style: options.OutputFormat = options.Format.TEXT
    full: Annotated[
        bool, typer.Option("--full", help="Markdown: keep all, even past a comment's size.")
    ] = False
    chart: Annotated[bool, typer.Option("--chart", help="Markdown: add a bar chart.")] = False
    fail_on: options.FailOn = options.DEFAULT_FAIL_ON

    def __post_init__(self) -> None:
        FailPolicy(self.fail_on)  # a wrong word must not wait until the measuring is done

    @property
    def policy(self) -> FailPolicy:
        return FailPolicy(self.fail_on)

    def write(self, comparison: Comparison, *, with_results: bool) -> None:
        sys.stdout.write(
            render_comparison(
                comparison, self.style, with_results=with_results, chart=self.chart, full=self.full
            )
        )

    def conclude(self, comparison: Comparison, *, with_results: bool) -> None:
        self.write(comparison, with_results=with_results)
        raise typer.Exit(self.policy.code(comparison))


def narrowed(comparison: Comparison, pattern: str | None) -> Comparison:
    """After judging, so that a row's verdict does not depend on which others are shown."""
    if pattern is None:
        return comparison
    matches = re.compile(pattern).search
    results = tuple(
        r for r in comparison.run.results if matches(r.label) or matches(r.benchmark_key[1])
    )
    keys = {result.key for result in results}
    rows = tuple(row for row in comparison.rows if row.key in keys or matches(row.label))
    if not rows and not results:
        raise InputError(f"no result matches --filter {pattern!r}")
    return structs.replace(
        comparison, rows=rows, run=structs.replace(comparison.run, results=results)
    )
