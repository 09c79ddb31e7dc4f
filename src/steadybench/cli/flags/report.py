"""The flags that shape a printed report and its exit code."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypedDict, Unpack

import typer

from steadybench.cli.flags import shared
from steadybench.cli.streams import complain
from steadybench.model.comparison import Comparison
from steadybench.model.errors import ExitCode, InputError
from steadybench.model.narrowing import selected
from steadybench.model.outcome import DEFAULT_FAIL_ON, FailPolicy, compared_nothing
from steadybench.report.render import render_comparison


class _Shape(TypedDict, total=False):
    """As `render_comparison` takes them."""

    with_results: bool
    every_side: bool
    judging: bool


@dataclass(frozen=True)
class Report:
    style: shared.OutputFormat = shared.Style.TEXT
    full: Annotated[
        bool, typer.Option("--full", help="List every row, even past a comment's size.")
    ] = False
    chart: Annotated[bool, typer.Option("--chart", help="Markdown: add a bar chart.")] = False
    fail_on: shared.FailOn = DEFAULT_FAIL_ON

    def __post_init__(self) -> None:
        FailPolicy(self.fail_on)  # a wrong word must not wait until the measuring is done
        if self.chart and self.style != shared.Style.MARKDOWN:
            raise InputError("--chart needs --format markdown")

    @property
    def policy(self) -> FailPolicy:
        return FailPolicy(self.fail_on)

    def write(self, comparison: Comparison, **shape: Unpack[_Shape]) -> None:
        sys.stdout.write(
            render_comparison(comparison, self.style, chart=self.chart, full=self.full, **shape)
        )


def exit_code(policy: FailPolicy, comparison: Comparison, named: Sequence[str]) -> ExitCode:
    """The policy's code. A report with no failed row does not explain a failure, so this does."""
    code = policy.code(comparison, named)
    if code and compared_nothing(comparison, named) and not comparison.measured_nothing:
        verdicts = {row.verdict for row in comparison.rows}
        if "incomparable" in verdicts:
            why = "the report says what differs; see --any-machine and --any-arguments"
        elif comparison.rows:
            why = "it has no value for any of these benchmarks"
        else:
            why = "it has no earlier run that can be read"
        complain(f"nothing could be compared with {' or '.join(named)}: {why}")
    return code


def narrowed(comparison: Comparison, pattern: str | None) -> Comparison:
    """After judging, so that a row's verdict does not depend on which others are shown."""
    kept = selected(comparison, pattern)
    if pattern is not None and not kept.rows and not any(run.results for run in kept.new_runs):
        raise InputError(f"no result matches --filter {pattern!r}")
    return kept
