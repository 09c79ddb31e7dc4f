"""`steadybench profile`."""

import sys
from typing import Annotated

import typer

from steadybench.cli.console import Console
from steadybench.cli.flags import measuring, shared
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.measuring import Choice, Launching, Subject
from steadybench.cli.flags.results_dir import open_store
from steadybench.cli.flags.sides import Sides
from steadybench.model.errors import ExitCode, InputError
from steadybench.model.plan import Variant
from steadybench.report.diagnosis.profile import render_profiles
from steadybench.stats.paired import FEWEST_PAIRS
from steadybench.store.names import check_name
from steadybench.tasks.measure.ab_jobs import Experiment
from steadybench.tasks.measure.profile import profile_plans, require_a_profiler, stored_in
from steadybench.tasks.measure.profiling import ProfileOptions


@expanded
def command(
    sides: Sides,
    choice: Choice,
    subject: Subject,
    launching: Launching,
    workdir: measuring.Workdir = None,
    variant: Annotated[
        str | None, typer.Option(metavar="NAME", help="Profile this [variant] alone.")
    ] = None,
    ref: Annotated[
        str | None, typer.Option("--ref", metavar="REF", help="Profile this commit alone.")
    ] = None,
    max_pairs: Annotated[
        int,
        typer.Option(metavar="N", min=FEWEST_PAIRS, max=1000, help="The most pairs of launches."),
    ] = 20,
    budget: Annotated[
        float,
        typer.Option(metavar="S", callback=shared.positive, help="Seconds for each benchmark."),
    ] = 60.0,
    results_dir: measuring.ResultsDir = None,
    save: Annotated[str, typer.Option(metavar="NAME", help="The profiles' name.")] = "profile",
    count: measuring.Count = None,
    style: shared.OutputFormat = shared.Style.TEXT,
) -> None:
    """Find the kernels and functions that cost most or, with two sides, that gained most."""
    if launching.machine:
        raise InputError("--machine does not apply to profile, whose results join no history")
    config, common = choice.config(), subject.variant(workdir)
    variants: tuple[Variant, ...]
    if sides == Sides():
        variants = (config.variant(variant).overlaid(common).overlaid(Variant(ref=ref)),)
    elif variant is None and ref is None:
        variants = sides.two(config, common, "profile")
    else:
        raise InputError("--variant and --ref name one side; for two, use --base... and --new...")
    how = ProfileOptions(name=check_name(save), max_pairs=max_pairs, budget=budget)
    if count is measuring.CountedBy.HARDWARE:
        raise InputError("--count hardware gives one total and no functions; try --count valgrind")
    request = choice.request(launching.iterations, workdir)
    settings = measuring.with_count(launching.settings(), count)
    job = Experiment(config=config, request=request, variants=variants, settings=settings)
    require_a_profiler(request, settings)
    with Console() as console:
        store = open_store(measuring.results_folder(results_dir, workdir), console)
        store.check_writable()
        with job.planned(console) as plans:
            profiles, failures = profile_plans(plans, settings, how, stored_in(store), console)
    if not profiles and not failures:
        raise InputError("nothing that was selected could be profiled")
    sys.stdout.write(render_profiles(profiles, style, store.root))
    raise typer.Exit(ExitCode.FAILURE if failures else ExitCode.OK)
