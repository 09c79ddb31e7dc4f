"""`steadybench github init`: the gate for a hosted runner, or the bot for runners of one's own."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from steadybench.cli.commands import github_gate, github_steps
from steadybench.cli.commands.github_steps import AllowEnv, DashboardUrl, Pages, Targets
from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.measuring import Choice, PairThreshold
from steadybench.github.command import DEFAULT_VARIABLES
from steadybench.github.pages import Publishing
from steadybench.model.comparison import DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.outcome import DEFAULT_FAIL_ON, FailPolicy

if TYPE_CHECKING:
    from steadybench.github.workflows import WorkflowOptions

app = typer.Typer()


@dataclass(frozen=True)
class Measured:
    """The commonest flags of the measuring step."""

    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE.py]", show_default=False, help="A file of Python cases."),
    ] = None
    pytest: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Tests for pytest-benchmark or pytest-codspeed."),
    ] = None
    asv: Annotated[list[Path] | None, typer.Option(metavar="PATH", help="An asv suite.")] = None
    config_file: shared.ConfigFile = None
    pattern: shared.Filter = None
    threshold: PairThreshold = None
    fail_on: shared.FailOn = DEFAULT_FAIL_ON
    measure_flags: Annotated[
        str,
        typer.Option(metavar="TEXT", help="More flags for `github gate` or `github measure`."),
    ] = ""

    def words(self) -> list[str]:
        given = [
            *(("--pytest", _in_checkout(path)) for path in self.pytest or ()),
            *(("--asv", _in_checkout(path)) for path in self.asv or ()),
            ("--config", self.config_file and _in_checkout(self.config_file)),
            ("--filter", self.pattern or None),
            ("--threshold", self.threshold),
            ("--fail-on", None if self.fail_on == DEFAULT_FAIL_ON else self.fail_on),
        ]
        words = [_in_checkout(self.file)] if self.file else []
        words += (str(word) for pair in given if pair[1] is not None for word in pair)
        return words + github_gate.words_of("--measure-flags", self.measure_flags)


def _in_checkout(path: Path) -> str:
    """As the runner will find it."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.resolve().is_relative_to(Path.cwd()):
        raise InputError(f"{path} is outside this repository, so the runner will not have it")
    relative = str(path.resolve().relative_to(Path.cwd()))
    return f"./{relative}" if relative.startswith("-") else relative


@dataclass(frozen=True)
class BotFlags:
    """Those that mean nothing to the gate."""

    targets: Targets = None
    allow_env: AllowEnv = None
    reference: Annotated[
        str | None,
        typer.Option(metavar="VARIANT", help="A pinned [variant] to measure beside stored runs."),
    ] = None
    schedule: Annotated[str, typer.Option(metavar="CRON", help="In UTC.")] = "17 5 * * *"
    token_runner: Annotated[
        str, typer.Option(metavar="LABEL", help="The runner of the jobs that hold a token.")
    ] = "ubuntu-latest"
    pages: Pages = Publishing.AUTO
    dashboard_url: DashboardUrl = None
    deny_cache: Annotated[
        bool,
        typer.Option("--deny-cache", help="Write `cache-mode: none`; manual runs then take forks."),
    ] = False
    enterprise_server: Annotated[
        bool,
        typer.Option("--enterprise-server", help="Use its older artifact actions, and no Pages."),
    ] = False
    branch: shared.Branch = shared.DEFAULT_BRANCH


@app.command()
@expanded
def init(
    context: typer.Context,
    install: Annotated[
        str,
        typer.Option(metavar="SOURCE", help="What pip installs steadybench from: git+URL@COMMIT."),
    ],
    measured: Measured,
    *,
    install_secret: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A secret whose token may read a private --install."),
    ] = None,
    submodules: Annotated[bool, typer.Option(help="Check out the commit's submodules.")] = True,
    output_dir: Annotated[Path, typer.Option(metavar="DIR")] = Path(".github/workflows"),
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    runners: Annotated[
        list[str] | None,
        typer.Option(
            "--runner",
            metavar="LABEL",
            help="A label of your own runners; repeatable. The flags below need it.",
        ),
    ] = None,
    bot: BotFlags,
) -> None:
    """Write a workflow that gates each pull request on a hosted runner.

    With --runner, write the bot's three instead: the comment command, nights and manual runs.
    """
    from steadybench.tasks.bot import init as task

    words = measured.words()
    if runners:
        options = _bot_options(bot, runners, words, install, install_secret, submodules)
        print(*task.write_workflows(options, output_dir, force=force), sep="\n")
        Console().say("Commit them to the default branch, then run `steadybench github check`.")
        return
    _refuse_bot_flags(context)
    task.require_repository_root()
    gate_options = task.gate_options(_gate_flags(words), install, install_secret, submodules)
    print(task.write_gate(gate_options, output_dir, force=force))
    if install_secret:
        Console().warn("forks and Dependabot get no secret, so the gate will fail for them")
    Console().say("Check its step marked YOUR STEP, then commit it.")


def _refuse_bot_flags(context: typer.Context) -> None:
    names = {field.name for field in fields(BotFlags)}
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name in names and source and source.name == "COMMANDLINE":
            raise InputError(
                f"{option.opts[0]} is for the bot, which needs --runner; "
                "the gate on a hosted runner has no use for it"
            )


def _parsed(steps: typer.Typer, name: str, words: list[str]) -> dict[str, Any]:
    """Parsed now, so that a slip does not first show on a runner."""
    command = typer.main.get_group(steps).commands[name]
    values: dict[str, Any] = command.make_context(f"github {name}", [*words]).params
    FailPolicy(values["fail_on"])
    return values


def _choice_in(values: dict[str, Any]) -> tuple[Choice, Path | None]:
    """The parser's values are still text. Suites that do not go together are refused."""
    pytest, asv = ([*map(Path, values[name] or ())] for name in ("pytest", "asv"))
    config, place = (values[name] and Path(values[name]) for name in ("config_file", "place"))
    choice = Choice(config_file=config, pytest=pytest, asv=asv)
    choice.request(workdir=place)
    return choice, place


def _gate_flags(words: list[str]) -> list[str]:
    values = _parsed(github_gate.app, "gate", words)
    if values["title"]:
        raise InputError("--name is for a job with several gates, and this workflow has one")
    suite = github_gate.unnamed_suite(*_choice_in(values))
    return [*(suite or ()), *words]


def _bot_options(
    bot: BotFlags,
    runners: list[str],
    words: list[str],
    install: str,
    install_secret: str | None,
    submodules: bool,
) -> "WorkflowOptions":
    from steadybench.github.workflows import WorkflowOptions

    measuring = _parsed(github_steps.app, "measure", [*words, "--artifact-dir", "."])
    _choice_in(measuring)
    has_no_pages = bot.enterprise_server and bot.pages == Publishing.AUTO
    return WorkflowOptions(
        install=install,
        install_secret=install_secret,
        runners=runners,
        targets=bot.targets or (),
        variables=bot.allow_env or DEFAULT_VARIABLES,
        branch=bot.branch,
        schedule=bot.schedule,
        hosted=bot.token_runner,
        measure_flags=words,
        fail_on=measuring["fail_on"],
        threshold=DEFAULT_THRESHOLD if measuring["threshold"] is None else measuring["threshold"],
        reference=bot.reference,
        pages=Publishing.NEVER if has_no_pages else bot.pages,
        dashboard=bot.dashboard_url,
        submodules=submodules,
        deny_cache=bot.deny_cache,
        enterprise_server=bot.enterprise_server,
    )
