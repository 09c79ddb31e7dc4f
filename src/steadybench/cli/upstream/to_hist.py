"""`steadybench to_hist`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dates import instant
from steadybench.cli.flags.report import exit_code
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.outcome import DEFAULT_FAIL_ON, FailPolicy, compared_nothing
from steadybench.model.units import format_value
from steadybench.report.comparison.job_summaries import regression_summary
from steadybench.report.render import render_comparison
from steadybench.store.files import write_replacing
from steadybench.tasks.compat.to_hist import judge_file
from steadybench.tasks.history.compare import Rules

SUMMARY_FILE = Path("github_summary_reg.md")


class Average(StrEnum):
    MEDIAN = "median"
    EWMA = "EWMA"


def command(
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="Whose history is the reference.")
    ],
    compare_file: Annotated[
        str, typer.Option(metavar="FILE", help="The run to judge: a file, NAME or NAME@COMMIT.")
    ],
    results_dir: Annotated[
        Path, typer.Option(metavar="DIR", help="Their results/ folder, or the one above it.")
    ] = shared.DEFAULT_RESULTS_DIR,
    avg_type: Annotated[
        Average,
        typer.Option(
            case_sensitive=False,
            help="Either way, the level is the median of the latest runs since the last step.",
        ),
    ] = Average.MEDIAN,
    cutoff: Annotated[
        str, typer.Option(metavar="YYYYMMDD_HHMMSS", help="Only runs after this UTC time.")
    ] = "20000101_010101",
    regression_filter: Annotated[
        str | None,
        typer.Option(
            metavar="REGEX",
            callback=shared.regex,
            help="Only matching labels set the exit code; the others are still listed.",
        ),
    ] = None,
    regression_filter_type: Annotated[
        str, typer.Option(metavar="TEXT", help="What the summary calls the matching benchmarks.")
    ] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Exit 0 whatever is found.")] = False,
    produce_github_summary: Annotated[
        bool, typer.Option("--produce-github-summary", help=f"Write {SUMMARY_FILE}.")
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Log each expected and measured value.")
    ] = False,
    any_machine: Annotated[
        bool, typer.Option("--any-machine", help="Take the level from other machines' runs too.")
    ] = False,
    any_arguments: Annotated[
        bool, typer.Option("--any-arguments", help="And from runs with other arguments.")
    ] = False,
    threshold: shared.Threshold = DEFAULT_THRESHOLD,
    style: shared.OutputFormat = shared.Style.TEXT,
    fail_on: shared.FailOn = DEFAULT_FAIL_ON,
) -> None:
    """Judge a run against a history, with the flags of Intel's `compare.py to_hist`.

    The verdicts are those of `compare`, not that script's fixed 5%.
    """
    policy, console = FailPolicy(fail_on), Console()
    comparison = judge_file(
        results_dir,
        name,
        compare_file,
        console,
        cutoff=instant("--cutoff", cutoff),
        rules=Rules(threshold, any_machine=any_machine, any_arguments=any_arguments),
    )
    gates = re.compile(regression_filter or "").search
    for row in comparison.rows if verbose else ():
        if row.base is not None and row.new is not None:
            base, new = (
                format_value(row.base, row.base_unit or row.unit),
                format_value(row.new, row.unit),
            )
            console.say(f"{row.label}: expected {base}, measured {new}")
    print(render_comparison(comparison, style), end="")
    if produce_github_summary:
        summary = regression_summary(
            comparison, gates=lambda row: bool(gates(row.label)), gating_name=regression_filter_type
        )
        write_replacing(SUMMARY_FILE, summary.encode(errors="backslashreplace"))
    outcomes = [row.outcome for row in comparison.rows if gates(row.label)] + [
        result.status for result in comparison.run.results if gates(result.label)
    ]
    if dry_run:
        return
    if regression_filter and not compared_nothing(comparison, [name]):
        raise typer.Exit(policy.code_for(outcomes))
    raise typer.Exit(exit_code(policy, comparison, [name]))
