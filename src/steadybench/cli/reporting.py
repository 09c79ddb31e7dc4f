"""The flags that shape a printed report and its exit code."""

import sys
from dataclasses import dataclass
from typing import Annotated, TypedDict, Unpack

import typer

from steadybench.cli import options
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.narrowing import selected
from steadybench.model.outcome import FailPolicy
from steadybench.report.render import render_comparison


class _Shape(TypedDict, total=False):
    """As `render_comparison` takes them."""

    with_results: bool
    every_side: bool
    judging: bool


@dataclass(frozen=True)
class Report:
    style: options.OutputFormat = options.Style.TEXT
    full: Annotated[
        bool, typer.Option("--full", help="List every row, even past a comment's size.")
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
    kept = selected(comparison, pattern)
    if pattern is not None and not kept.rows and not any(run.results for run in kept.new_runs):
        raise InputError(f"no result matches --filter {pattern!r}")
    return kept
