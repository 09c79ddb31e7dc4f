"""The flags that shape a printed report and its exit code."""

import sys
from dataclasses import dataclass
from typing import Annotated, TypedDict, Unpack

import typer
from msgspec import structs

from steadybench.cli import options
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.outcome import FailPolicy
from steadybench.model.run import Run
from steadybench.model.selection import selects
from steadybench.report.render import render_comparison


class _Shape(TypedDict, total=False):
    """As `render_comparison` takes them."""

    with_results: bool
    every_side: bool
    judging: bool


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

    def write(self, comparison: Comparison, **shape: Unpack[_Shape]) -> None:
        sys.stdout.write(
            render_comparison(comparison, self.style, chart=self.chart, full=self.full, **shape)
        )

    def conclude(self, comparison: Comparison, **shape: Unpack[_Shape]) -> None:
        self.write(comparison, **shape)
        raise typer.Exit(self.policy.code(comparison))


def narrowed(comparison: Comparison, pattern: str | None) -> Comparison:
    """After judging, so that a row's verdict does not depend on which others are shown."""
    if pattern is None:
        return comparison

    def side(run: Run) -> Run:
        return structs.replace(run, results=tuple(r for r in run.results if selects(pattern, r)))

    run, *further = map(side, comparison.new_runs)
    keys = {result.key for each in (run, *further) for result in each.results}
    rows = tuple(row for row in comparison.rows if row.key in keys or selects(pattern, row))
    if not rows and not keys:
        raise InputError(f"no result matches --filter {pattern!r}")
    base = comparison.base_run and side(comparison.base_run)
    return structs.replace(
        comparison, rows=rows, run=run, further_runs=tuple(further), base_run=base
    )
