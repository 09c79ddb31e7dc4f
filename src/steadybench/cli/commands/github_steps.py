"""The commands of `steadybench github` that are steps of its workflows."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer
from msgspec import structs

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.measuring import (
    Choice,
    Launching,
    NoCheck,
    Observing,
    PairFlags,
    PairThreshold,
    Subject,
    Workdir,
)
from steadybench.cli.flags.report import exit_code
from steadybench.github.command import DEFAULT_VARIABLES
from steadybench.github.pages import Dashboard, Publishing
from steadybench.github.repository import ACTIONS_LOGIN
from steadybench.github.workflow_run import WorkflowRun
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.outcome import DEFAULT_FAIL_ON, FailPolicy
from steadybench.report.render import render_comparison

app = typer.Typer()

Runners = Annotated[
    list[str],
    typer.Option("--runner", metavar="LABEL", help="A label of measuring runners; repeatable."),
]
Targets = Annotated[
    list[str] | None,
    typer.Option("--target", metavar="TARGET", help="Such as level_zero_v2:gpu; repeatable."),
]
AllowEnv = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATTERN",
        help=f"Variables that a comment may set. Default: {' '.join(DEFAULT_VARIABLES)}.",
    ),
]
ConfigVariant = Annotated[
    str | None, typer.Option(metavar="NAME", help="Measure a [variant] of the config file.")
]
Login = Annotated[str, typer.Option(metavar="LOGIN", help="The account that the token posts as.")]
ArtifactDir = Annotated[Path, typer.Option(metavar="DIR", help="The measuring job's results.")]
Remote = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Where the results branch is. Default: this repository."),
]
DashboardUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="Default: the repository's GitHub Pages.")
]
Pages = Annotated[
    Publishing,
    typer.Option(
        case_sensitive=False,
        help="Deploy the dashboard to Pages; auto: unless that would replace another site or make "
        "private results public.",
    ),
]


@app.command()
def authorize(
    runners: Runners,
    targets: Targets = None,
    allow_env: AllowEnv = None,
    nightly: Annotated[
        bool, typer.Option("--nightly", help="Order the baselines of every runner and target.")
    ] = False,
    cache_is_writable: Annotated[
        bool,
        typer.Option("--cache-is-writable", help="On the default branch, refuse others' commits."),
    ] = False,
    login: Login = ACTIONS_LOGIN,
) -> None:
    """Step 1: check the event, and give the output `orders`, a JSON list of measuring jobs."""
    from steadybench.tasks.bot.authorize import Allowance, authorize, rigs_of

    rigs = rigs_of(runners, targets or ())
    allowance = Allowance(rigs, allow_env or DEFAULT_VARIABLES, nightly, cache_is_writable)
    console, workflow = Console(), WorkflowRun(os.environ)
    with workflow.repository(login, console) as repository:
        orders = authorize(workflow, repository, allowance, console)
    for order in orders:
        print(f"{order.name} at {order.commit}")


@app.command()
@expanded
def measure(
    artifact_dir: ArtifactDir,
    choice: Choice,
    subject: Subject,
    launching: Launching,
    pairing: PairFlags,
    observing: Observing,
    place: Workdir = None,
    workdir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of Intel's built suites.")
    ] = None,
    variant: ConfigVariant = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="VARIANT", help="A pinned [variant] to measure beside stored runs."),
    ] = None,
    threshold: PairThreshold = None,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    fail_on: shared.FailOn = DEFAULT_FAIL_ON,
    no_check: NoCheck = False,
) -> None:
    """Step 2: measure STEADYBENCH_ORDER in this checkout, with no token, and write its artifact."""
    from steadybench.store.folder import Store
    from steadybench.tasks.bot.measure import measure_order
    from steadybench.tasks.history.compare import Rules
    from steadybench.tasks.measure.run import Job

    def usual() -> Job:
        if place and workdir:
            raise InputError(f"give either {place} or --workdir, not both")
        config, where = choice.config(), place or workdir
        pinned = reference or config.reference
        return Job(
            config=config,
            request=choice.request(workdir=where, metrics=observing.metrics),
            variant=config.variant(variant).overlaid(subject.variant(where)),
            reference=config.variant(pinned) if pinned else None,
            stage=subject.stage(where),
            settings=structs.replace(
                observing.for_pairs(launching.settings(check=not no_check), threshold),
                budget=pairing.budget,
                threshold=how.threshold,
            ),
            rules=Rules(threshold=how.threshold),
            name="",
            machine=launching.machine_id,
            baselines=(),
        )

    policy, how = FailPolicy(fail_on), pairing.ab_options(threshold, machine=launching.machine_id)
    with Console() as console:
        store = Store(results_dir, console.warn)
        artifact = measure_order(WorkflowRun(os.environ), usual, how, store, artifact_dir, console)
    for comparison in artifact.comparisons:
        print(render_comparison(comparison, "text"))
    named = artifact.needed_baselines
    raise typer.Exit(max(exit_code(policy, one, named) for one in artifact.comparisons))


@app.command()
def report(
    artifact_dir: ArtifactDir,
    job_result: Annotated[
        str, typer.Option(metavar="WORD", help="How measuring ended: success, failure, cancelled.")
    ] = "success",
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    remote: Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
    prune_after: Annotated[
        int | None,
        typer.Option(metavar="DAYS", min=1, max=36500, help="Drop older runs of pull requests."),
    ] = None,
    dashboard_url: DashboardUrl = None,
    pages: Pages = Publishing.AUTO,
    fail_on: shared.FailOn = DEFAULT_FAIL_ON,
    login: Login = ACTIONS_LOGIN,
) -> None:
    """Step 3: store the results of STEADYBENCH_ORDERS; write comment, status and summary."""
    from steadybench.store.folder import Store
    from steadybench.tasks.bot.report import Destination, report

    console, workflow = Console(), WorkflowRun(os.environ)
    destination = Destination(
        Store(results_dir, console.warn),
        remote or workflow.repository_address,
        branch,
        timedelta(days=prune_after) if prune_after else None,
        Dashboard(dashboard_url, pages),
    )
    with workflow.repository(login, console) as repository:
        states = report(
            artifact_dir,
            destination,
            workflow,
            repository,
            console,
            job_result=job_result,
            policy=FailPolicy(fail_on),
        )
    for name, state in states.items():
        print(f"{name}: {state}")


@app.command()
def issues(
    days: Annotated[
        int, typer.Option(metavar="N", min=1, max=36500, help="Pass over older regressions.")
    ] = 14,
    threshold: shared.Threshold = DEFAULT_THRESHOLD,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    remote: Remote = None,
    branch: shared.Branch = shared.DEFAULT_BRANCH,
    dashboard_url: DashboardUrl = None,
    pages: Pages = Publishing.AUTO,
    login: Login = ACTIONS_LOGIN,
) -> None:
    """File an issue for each new regression event in the baselines, once."""
    from steadybench.cli.flags.results_dir import open_store
    from steadybench.tasks.bot.issues import file_issues

    console, workflow = Console(), WorkflowRun(os.environ)
    with workflow.repository(login, console) as repository:
        titles = file_issues(
            open_store(results_dir, console, remote or workflow.repository_address, branch),
            repository,
            console,
            address=workflow.repository_address,
            dashboard=Dashboard(dashboard_url, pages),
            within=timedelta(days=days),
            threshold=threshold,
        )
    print("\n".join(f"filed: {title}" for title in titles) or "No new regression.")


@app.command()
def deploy(
    artifact_id: Annotated[int, typer.Option(metavar="ID", help="The uploaded site.")],
    results_dir: Annotated[
        Path, typer.Option(metavar="DIR", help="The results branch's checkout that it shows.")
    ],
) -> None:
    """Step 4: make the uploaded dashboard the repository's Pages site."""
    from steadybench.tasks.bot.deploy import deploy_site

    print(deploy_site(WorkflowRun(os.environ), results_dir, artifact_id, Console()))


@app.command()
def kept_site() -> None:
    """Before the dashboard is built: find the night whose site it may go on from."""
    from steadybench.github.kept_site import run_with_site

    workflow = WorkflowRun(os.environ)
    with workflow.repository(ACTIONS_LOGIN, Console(), longest_wait=60) as repository:
        run = run_with_site(repository)
    workflow.set_output("run", str(run or ""))
    print(f"going on from the site of run {run}" if run else "no night has kept a site")
