"""`steadybench bisect`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import measuring, shared
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.measuring import Choice, Launching, NoCheck, PairFlags, Subject
from steadybench.cli.flags.results_dir import open_store
from steadybench.model.errors import InputError
from steadybench.model.outcome import DEFAULT_FAIL_ON, FailPolicy
from steadybench.report.diagnosis.bisection import render_bisection
from steadybench.tasks.bisect.history import bisect_commits, bisect_event
from steadybench.tasks.measure.ab_jobs import Experiment


@expanded
def command(
    choice: Choice,
    subject: Subject,
    pairing: PairFlags,
    launching: Launching,
    observing: measuring.Observing,
    good: Annotated[
        str | None, typer.Argument(metavar="GOOD", help="A commit from before the change.")
    ] = None,
    bad: Annotated[str, typer.Argument(metavar="BAD", help="A commit that has it.")] = "HEAD",
    workdir: measuring.Workdir = None,
    event: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Take commits and benchmarks from an event of `changes`."),
    ] = None,
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="Measure each commit as this [variant].")
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Do not resume an interrupted search.")
    ] = False,
    threshold: measuring.PairThreshold = None,
    results_dir: measuring.ResultsDir = None,
    remote: shared.Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
    style: shared.OutputFormat = shared.Style.TEXT,
    fail_on: shared.FailOn = DEFAULT_FAIL_ON,
    no_check: NoCheck = False,
) -> None:
    """Find the commit that is behind a change.

    The exit code is that of `ab` between the two ends. The same command resumes a search.
    """
    if event and good and Path(good).exists():  # with no commits, the first argument is this one
        workdir, good = Path(good).resolve(), None
    if (good is None) == (event is None):
        raise InputError("bisect takes either GOOD and BAD or --event ID")
    policy, config = FailPolicy(fail_on), choice.config()
    job = Experiment(
        config=config,
        request=choice.request(launching.iterations, workdir, observing.metrics),
        variants=(config.variant(variant).overlaid(subject.variant(workdir)),),
        settings=observing.for_pairs(launching.settings(check=not no_check), threshold),
        options=pairing.ab_options(threshold, machine=launching.machine_id),
    )
    console = Console()
    store = open_store(measuring.results_folder(results_dir, workdir), console, remote, branch)
    store.check_writable()
    try:
        if good is None:
            found = bisect_event(event or "", job, store, console, restart=restart)
        else:
            found = bisect_commits(good, bad, job, store, console, restart=restart)
    except KeyboardInterrupt:
        console.warn("interrupted; the same command resumes the search")
        raise
    sys.stdout.write(render_bisection(found, style))
    raise typer.Exit(policy.code_for(row.verdict for row in found.ends))
