"""`steadybench time`."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Annotated, Any, ClassVar

import typer
from msgspec import structs

from steadybench.cli.console import Console
from steadybench.cli.flags import shared
from steadybench.cli.flags.dataclass_flags import expanded
from steadybench.cli.flags.launch_count import LaunchCount
from steadybench.cli.flags.measuring import Launching, Observing, PairFlags, PairThreshold
from steadybench.cli.flags.parameter_sweep import WORDS_PER_USE, SweepFlags
from steadybench.cli.flags.parser import CommandParser, OptionalValue
from steadybench.cli.flags.plot import PlotFile, save_plot
from steadybench.cli.flags.report import Report
from steadybench.cli.flags.results_dir import open_store
from steadybench.cli.flags.streams import StreamFlags, check_streams
from steadybench.formats.checks import metrics_problem
from steadybench.model.amounts import DEVICE_METRICS
from steadybench.model.benchmark import Launch
from steadybench.model.errors import InputError
from steadybench.model.notes.commands import Feeding
from steadybench.model.secrets import masked_name
from steadybench.store.names import check_name
from steadybench.tasks.measure.hyperfine_json import hyperfine_json
from steadybench.tasks.measure.time_commands import (
    TimedCommand,
    Timing,
    parameter_sets,
    time_commands,
)

_SHELLS = {
    *("sh", "bash", "dash", "zsh", "ksh", "fish", "ash", "csh", "tcsh", "nu", "pwsh"),
    *("none", "default"),  # hyperfine's words for no shell, and for sh
}
_ALL_STATUSES, _STATUSES = "all-non-zero", range(1, 256)


def _is_shell(text: str) -> bool:
    program, *flags = text.split() or [""]
    is_flag = (word[0] == "-" or last in ("-o", "-O") for last, word in pairwise([program, *flags]))
    return PurePath(program).name in _SHELLS and all(is_flag)


def _is_statuses(text: str) -> bool:
    return bool(re.fullmatch(rf"{_ALL_STATUSES}| *[0-9]{{1,9}} *(, *[0-9]{{1,9}} *)*", text))


class Parser(CommandParser):
    words_per_use = WORDS_PER_USE
    optional_values: ClassVar = {
        "shell": OptionalValue("default", _is_shell),
        "ignore_failure": OptionalValue(_ALL_STATUSES, _is_statuses),
    }

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """`-i` takes a value only after `=`, so that it can be joined to others, as in `-iN`."""
        return super().parse_args(ctx, [re.sub("^-i=", "--ignore-failure=", one) for one in args])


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
        str | None,
        typer.Option(metavar="[A,B]", help="Take any exit status, or these, as a success."),
    ] = None
    ignore_any: Annotated[bool, typer.Option("-i", help="Short for --ignore-failure.")] = False

    @property
    def lines(self) -> list[str]:
        each = self.setup, self.prepare, self.conclude, self.cleanup
        return [line for lines in each for line in lines or ()]

    def excused_statuses(self) -> tuple[int, ...]:
        text = self.ignore_failure
        if text in ("", _ALL_STATUSES) or (text is None and self.ignore_any):
            return tuple(_STATUSES)
        if text is None:
            return ()
        if self.ignore_any:
            raise InputError(f"-i excuses any status, and so contradicts --ignore-failure={text}")
        if not _is_statuses(text) or max(statuses := [*map(int, text.split(","))]) > _STATUSES[-1]:
            raise InputError(f"--ignore-failure takes exit statuses such as 1,2, not {text!r}")
        return tuple(filter(None, statuses))

    def timed(
        self, commands: list[str], streams: StreamFlags, sets: list[dict[str, str]]
    ) -> tuple[TimedCommand, ...]:
        given, count, keys = self.names or [], len(commands), [(*one.values(),) for one in sets]
        # A name for each command with the first set of values, then for each with the next.
        of_sets, given = (given, []) if len(given) > count else ([], given)
        if len(of_sets) not in (0, count * len(sets)):
            problem = "--command-name is given more often than there are commands"
            hint = f"; to name each with each set of values, give it {count * len(sets)} times"
            raise InputError(problem + hint * (len(sets) > 1))
        names = [*given, *(masked_name(one, is_command=True) for one in commands[len(given) :])]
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
                names=dict(zip(keys, of_sets[at::count], strict=False)),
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
    launches: LaunchCount,
    pairing: PairFlags,
    launching: Launching,
    observing: Observing,
    report: Report,
    env: Annotated[
        list[str] | None, typer.Option(metavar="K=V", help="A variable for them; repeatable.")
    ] = None,
    threshold: PairThreshold = None,
    save: Annotated[str | None, typer.Option(metavar="NAME", help="Store it under NAME.")] = None,
    results_dir: shared.ResultsDir = shared.DEFAULT_RESULTS_DIR,
    plot: PlotFile = None,
    export_json: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write hyperfine's JSON; - prints it.")
    ] = None,
) -> None:
    """Time each command against the first. One command is only measured.

    A command is split into words as a shell would split it, but no shell runs without --shell.
    What it prints goes to a pipe that is drained. -s, -p, -C, -c, --input and --output are given
    once for all commands, or once for each.
    """
    if problem := metrics_problem("wall", observing.metrics or ()):
        raise InputError(f"--metric: {problem}")
    if export_json is not None:
        _check_export(export_json, report, observing.metrics or ())
    axes = sweep.axes([*commands, *routine.lines])
    timed = routine.timed(commands, streams, parameter_sets(axes))
    how = pairing.ab_options(threshold, check_name(save or "time"), launching.machine_id)
    settings, how = launches.applied_to(launching, how, alone=len(timed) == 1)
    job = Timing(
        commands=timed,
        axes=axes,
        shell=routine.shell_words(),
        launch=Launch(
            env=shared.variables("--env", env),
            warmup=routine.warmup,
            excused_statuses=routine.excused_statuses(),
            record_usage=export_json is not None,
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
    if export_json == "-":
        sys.stdout.write(hyperfine_json(job, found))
    else:
        report.write(found, with_results=True, every_side=True, judging=len(timed) > 1)
    if store and found.base_run:
        store.save_comparison(found)
    elif store:
        store.save(found.run)
    if export_json and export_json != "-":
        Path(export_json).write_text(hyperfine_json(job, found))
    raise typer.Exit(max(report.policy.code(found), save_plot(plot, found)))


def _check_export(file: str, report: Report, metrics: Sequence[str]) -> None:
    if metrics and set(metrics) <= DEVICE_METRICS.keys():
        raise InputError("--export-json holds timed launches; add --metric median")
    if file == "-" and report.style != shared.Style.TEXT:
        raise InputError("--export-json - contradicts --format")
    path = Path(file)
    is_writable = os.access(path if path.exists() else path.parent, os.W_OK)
    if file != "-" and (path.is_dir() or not path.parent.is_dir() or not is_writable):
        raise InputError(f"--export-json {file}: cannot write there")
