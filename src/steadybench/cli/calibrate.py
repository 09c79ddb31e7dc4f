"""`steadybench calibrate`."""

import sys
from typing import Annotated

import typer

from steadybench.cli import measuring, options
from steadybench.cli.console import Console
from steadybench.cli.groups import expanded
from steadybench.cli.measuring import Choice, Launching, Pairing, Sides, Subject
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.outcome import FailPolicy
from steadybench.plan.sides import plan_sides
from steadybench.report.calibration import render_calibration
from steadybench.runner.lock import machine_lock
from steadybench.tasks.ab import AbOptions
from steadybench.tasks.calibrate import calibrate


@expanded
def command(
    choice: Choice,
    subject: Subject,
    sides: Sides,
    pairing: Pairing,
    launching: Launching,
    workdir: measuring.Workdir = None,
    tries: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="How many whole comparisons.")
    ] = 3,
    threshold: options.Threshold = DEFAULT_THRESHOLD,
    style: options.OutputFormat = options.Format.TEXT,
    fail_on: options.FailOn = options.DEFAULT_FAIL_ON,
    results_dir: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Measure this machine's false-alarm rate, and the smallest change each benchmark resolves.

    It compares a variant with itself, or two builds of one commit (--base and --new), several
    times. Nothing is stored.
    """
    config, settings, policy = choice.config(), launching.settings(), FailPolicy(fail_on)
    variants = sides.variants(config, subject.variant(workdir))
    how = AbOptions(
        threshold=threshold,
        max_pairs=pairing.max_pairs,
        budget=pairing.budget,
        method=pairing.method.value,
    )
    with Console() as console, machine_lock(console):
        request = choice.request(launching.iterations)
        base, new = plan_sides(config, request, variants, settings, console)
        found = calibrate(base, new, settings, how, tries, console)
    sys.stdout.write(render_calibration(found, style))
    raise typer.Exit(policy.code_for("failed" for _ in found["failures"]))
