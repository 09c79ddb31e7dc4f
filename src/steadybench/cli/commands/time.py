"""`steadybench time`."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath
from typing import Annotated, ClassVar

import typer
from msgspec import structs

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.measuring import Launching, Observing, PairFlags, PairThreshold
from steadybench.cli.flags.parameter_sweep import WORDS_PER_USE, SweepFlags
from steadybench.cli.flags.parser import CommandParser, OptionalValue
from steadybench.cli.flags.plot import PlotFile, save_plot
from steadybench.cli.flags.report import Report
from steadybench.cli.flags.results_dir import open_store
from steadybench.cli.flags.streams import StreamFlags, check_streams
from steadybench.formats.checks import metrics_problem
from steadybench.machine.cpus import choose_cpus
from steadybench.model.benchmark import Launch
from steadybench.model.errors import InputError
from steadybench.model.notes.commands import Feeding
from steadybench.model.secrets import masked_name
from steadybench.runner.settings import Settings
from steadybench.store.names import check_name
from steadybench.tasks.measure.ab_stop_rule import AbOptions
from steadybench.tasks.measure.time_commands import TimedCommand, Timing, time_commands

_SHELLS = {
    *("sh", "bash", "dash", "zsh", "ksh", "fish", "ash", "csh", "tcsh", "nu", "pwsh"),
    *("none", "default"),  # hyperfine's words for no shell, and for sh
}
_PATIENCE = 5.0  # seconds for which short commands get more than the usual pairs
_LAUNCHES_ALONE, _ROUNDS_ALONE = 10, 10


def _is_shell(text: str) -> bool:
    program, *flags = text.split() or [""]
    is_flag = (word[0] == "-" or last in ("-o", "-O") for last, word in pairwise([program, *flags]))
    return PurePath(program).name in _SHELLS and all(is_flag)


class Parser(CommandParser):
    words_per_use = WORDS_PER_USE
    optional_values: ClassVar = {"shell": OptionalValue("default", _is_shell)}


def _lines(*flags: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(*flags, metavar="LINE", help=text)
    return option


@dataclass(frozen=True)
class Routine:
    """What happens around the timed launches. The flags are hyperfine's."""

    names: Annotated[
        list[str] | None,
        typer.Option("--command-name", "--name", "-n", metavar="NAME", help="For each command."),
    ] = None
    warmup: Annotated[
        int, typer.Option("--warmup", "-w", metavar="N", min=0, help="Untimed launches first.")
    ] = 0
    setup: Annotated[
        list[str] | None, _lines("--setup", "-s", text="Before each command's first launch.")
    ] = None
    prepare: Annotated[list[str] | None, _lines("--prepare", "-p", text="Before each launch.")] = (
        None
    )
    conclude: Annotated[list[str] | None, _lines("--conclude", "-C", text="After each launch.")] = (
        None
    )
    cleanup: Annotated[
        list[str] | None, _lines("--cleanup", "-c", text="After each command's last launch.")
    ] = None
    shell: Annotated[
        str,
        typer.Option("--shell", "-S", metavar="[SHELL]", help="Run the commands in sh, or SHELL."),
    ] = "none"
    no_shell: Annotated[bool, typer.Option("-N", help="No shell, as by default.")] = False
    ignore_failure: Annotated[
        bool, typer.Option("--ignore-failure", "-i", help="Take any exit status as a success.")
    ] = False

    def timed(self, commands: list[str], streams: StreamFlags) -> tuple[TimedCommand, ...]:
        if len(self.names or ()) > len(commands):
            raise InputError("--command-name is given more often than there are commands")
        unnamed = commands[len(self.names or ()) :]
        names = [*(self.names or ()), *(masked_name(one, is_command=True) for one in unnamed)]
        for place, name in enumerate(list(names)):
            if name in names[1:place]:
                names[place] = f"{name} ({place + 1})"
        setup = _for_each("--setup", self.setup, commands)
        before = _for_each("--prepare", self.prepare, commands)
        after = _for_each("--conclude", self.conclude, commands)
        cleanup = _for_each("--cleanup", self.cleanup, commands)
        inputs = _for_each("--input", streams.inputs, commands)
        outputs = _for_each("--output", streams.outputs, commands)
        files = [name for name in streams.inputs or () if name != "null"]
        check_streams(files, streams.outputs or (), may_be_made=bool(self.setup or self.prepare))
        return tuple(
            TimedCommand(
                command=command,
                name=names[at],
                setup=setup[at],
                before=before[at],
                after=after[at],
                cleanup=cleanup[at],
                stdin=None if inputs[at] == "null" else inputs[at],
                stdout=outputs[at] or "pipe",
            )
            for at, command in enumerate(commands)
        )

    def shell_words(self) -> tuple[str, ...]:
        if self.no_shell and self.shell != "none":
            raise InputError("-N contradicts --shell")
        usual = {"none": (), "default": ("/bin/sh",)}
        return usual[self.shell] if self.shell in usual else tuple(self.shell.split())


def _for_each(flag: str, lines: list[str] | None, commands: list[str]) -> list[str | None]:
    if lines and len(lines) not in (1, len(commands)):
        raise InputError(f"{flag} is given once, or once for each command, not {len(lines)} times")
    return [lines[place % len(lines)] if lines else None for place in range(len(commands))]


@expanded
def command(
    commands: Annotated[list[str], typer.Argument(metavar="COMMAND...", show_default=False)],
    routine: Routine,
    streams: StreamFlags,
    sweep: SweepFlags,
    pairing: PairFlags,
    launching: Launching,
    observing: Observing,
    report: Report,
    runs: Annotated[
        int | None,
        typer.Option("--runs", "-r", metavar="N", min=1, max=10_000, help="Exactly N launches."),
    ] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="K=V", help="A variable for them; repeatable.")
    ] = None,
    threshold: PairThreshold = None,
    save: Annotated[str | None, typer.Option(metavar="NAME", help="Store it under NAME.")] = None,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    plot: PlotFile = None,
) -> None:
    """Time each command against the first. One command is only measured.

    A command is split into words as a shell would split it, but no shell runs without --shell.
    What it prints goes to a pipe that is drained. -s, -p, -C, -c, --input and --output are given
    once for all commands, or once for each.
    """
    if problem := metrics_problem("wall", observing.metrics or ()):
        raise InputError(f"--metric: {problem}")
    timed = routine.timed(commands, streams)
    how = pairing.ab_options(threshold, check_name(save or "time"), launching.machine_id)
    settings, how = _efforts(launching, how, runs, alone=len(timed) == 1)
    lines = [line for one in timed for line in (one.setup, one.before, one.after, one.cleanup)]
    job = Timing(
        commands=timed,
        axes=sweep.axes([*commands, *filter(None, lines)]),
        shell=routine.shell_words(),
        launch=Launch(
            env=shared.variables("--env", env),
            warmup=routine.warmup,
            any_status=routine.ignore_failure,
            record_peak_rss=True,
        ),
        metrics=tuple(observing.metrics or ()),
        settings=observing.for_pairs(settings, threshold)
        if len(timed) > 1
        else observing.applied_to(settings),
        options=how,
    )
    with Console() as console:
        store = open_store(results_dir, console) if save else None
        if store:
            store.check_writable()
        found = time_commands(job, console)
    if streams.ignores_input:
        run = structs.replace(found.run, notes=(*found.run.notes, Feeding.IGNORED_INPUT()))
        found = structs.replace(found, run=run)
    report.write(found, with_results=True, every_side=True, judging=len(timed) > 1)
    if store and found.base_run:
        store.save_comparison(found)
    elif store:
        store.save(found.run)
    raise typer.Exit(max(report.policy.code(found), save_plot(plot, found)))


def _efforts(
    launching: Launching, how: AbOptions, runs: int | None, *, alone: bool
) -> tuple[Settings, AbOptions]:
    settings = launching.settings()
    if runs and (launching.iterations or how.max_pairs or how.budget):
        raise InputError("--runs contradicts --iterations, --max-pairs and --budget")
    if alone and how.method not in ("auto", "alternate"):
        raise InputError(f"--method {how.method} needs two commands")
    most = runs or how.max_pairs
    usual = min(_LAUNCHES_ALONE, most or _LAUNCHES_ALONE) if alone and not how.budget else None
    settings = structs.replace(
        settings,
        cpus=choose_cpus("all" if launching.cpus is None else launching.cpus),
        iterations=runs or launching.iterations or usual,
        rounds=_ROUNDS_ALONE,
        max_launches=most,
        budget=how.budget,
    )
    return settings, structs.replace(how, max_pairs=most, patience=_PATIENCE)
