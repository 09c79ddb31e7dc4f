"""The commands of `steadybench github` that are steps of the gate and of the action."""

import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from steadybench.cli.commands.github_steps import ConfigVariant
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
from steadybench.cli.help import SectionedCommand
from steadybench.cli.streams import complain
from steadybench.github import gate_answer
from steadybench.github.workflow_run import WorkflowRun
from steadybench.model.errors import InputError
from steadybench.model.outcome import DEFAULT_FAIL_ON, FailPolicy
from steadybench.report.render import render_comparison
from steadybench.suites.config import DEFAULT_FILE

app = typer.Typer()

Title = Annotated[
    str, typer.Option("--name", metavar="TEXT", help="Tells this gate from the job's others.")
]


def words_of(what: str, text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"{what}: {error}") from None


def unnamed_suite(choice: Choice, workdir: Path | None) -> tuple[str, str] | None:
    """The flag and path of the project's one suite, if nothing else says what to measure."""
    from steadybench.plan.existing_suites import suites_in

    if choice.request(workdir=workdir).file or choice.config_file or DEFAULT_FILE.exists():
        return None
    if len(found := suites_in(Path())) == 1:
        return found[0]
    if found:
        flags = " or ".join(map(shlex.join, found))
        raise InputError(f"this project has several suites; give {flags}")
    raise InputError(
        f"nothing says what to measure; give a FILE.py, --pytest PATH or --asv PATH, "
        f"or write {DEFAULT_FILE}"
    )


class _WithActionsArguments(SectionedCommand):
    """The action's `args` are split here, so that no shell reads them."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        more = words_of("the action's args", os.environ.get("STEADYBENCH_GATE_ARGS", ""))
        return super().parse_args(ctx, [*args, *more])


@app.command(cls=_WithActionsArguments)
@expanded
def gate(
    choice: Choice,
    subject: Subject,
    launching: Launching,
    pairing: PairFlags,
    observing: Observing,
    place: Workdir = None,
    variant: ConfigVariant = None,
    threshold: PairThreshold = None,
    fail_on: shared.FailOn = DEFAULT_FAIL_ON,
    no_check: NoCheck = False,
    title: Title = "",
) -> None:
    """The gate: `ab` of a pull request against its merge base, into the job's summary.

    It needs no token. Benchmarks run in the `python` on PATH, unless --python names another.
    """
    from steadybench.tasks.bot.gate import judge_pull
    from steadybench.tasks.measure.ab_jobs import Experiment

    def asked() -> Experiment:
        chosen = choice
        if suite := unnamed_suite(choice, place):
            flag, paths = suite[0], [Path(suite[1]).resolve()]
            chosen = (
                replace(choice, asv=paths) if flag == "--asv" else replace(choice, pytest=paths)
            )
        config = chosen.config()
        return Experiment(
            config=config,
            request=chosen.request(launching.iterations, place, observing.metrics),
            variants=(config.variant(variant).overlaid(subject.variant(place)),),
            settings=observing.for_pairs(launching.settings(check=not no_check), threshold),
            options=pairing.ab_options(threshold, machine=launching.machine_id),
        )

    policy = FailPolicy(fail_on)
    with Console() as console:
        comparison = judge_pull(WorkflowRun(os.environ), asked, title, console)
    print(render_comparison(comparison, "text"))
    if not gate_answer.has_verdict(comparison):
        complain(gate_answer.UNSETTLED)
    raise typer.Exit(gate_answer.exit_code(comparison, policy))


@app.command()
def comment(title: Title = "") -> None:
    """After the gate: keep its report in one comment, where GITHUB_TOKEN may write that."""
    from steadybench.tasks.bot.gate import comment_on_pull

    raise typer.Exit(comment_on_pull(WorkflowRun(os.environ), title, Console()))
