"""`steadybench github`: `check`, and the commands of the modules beside this one."""

import os
import sys
from typing import Annotated

import typer

from steadybench.cli.commands import github_gate, github_init, github_steps
from steadybench.cli.console import Console
from steadybench.cli.flags import shared

app = typer.Typer(
    help="Pull requests on GitHub. `init` writes workflows, `check` looks at the repository's "
    "settings for the bot, and the other commands are the workflows' steps.",
    no_args_is_help=True,
)
for commands in github_init, github_gate, github_steps:
    app.add_typer(commands.app)


@app.command()
def check(
    repository: Annotated[
        str | None,
        typer.Argument(
            metavar="[OWNER/NAME]", help="Default: GITHUB_REPOSITORY, else this checkout's origin."
        ),
    ] = None,
    runners: Annotated[
        list[str] | None,
        typer.Option("--runner", metavar="LABEL", help="Besides the workflows' own; repeatable."),
    ] = None,
    style: shared.OutputFormat = shared.Style.TEXT,
) -> None:
    """Say what in a repository's settings and runners is unsafe or will not work. It only reads.

    It needs GITHUB_TOKEN, and on Enterprise Server GITHUB_API_URL. Exit codes: 1 something is
    unsafe or unusable, 3 nothing is but something is unknown.
    """
    from steadybench.report.diagnosis.doctor import render_findings
    from steadybench.tasks.bot.check import check_repository

    branch = shared.DEFAULT_BRANCH
    review = check_repository(repository, runners or (), branch, os.environ, Console())
    sys.stdout.write(render_findings(review.sections, style, review.sentence))
    raise typer.Exit(review.code)
