"""The entry point. It imports only the module of the command that was asked for."""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from steadybench.cli.streams import complain, open_standard_streams
from steadybench.model.errors import ExitCode, InputError
from steadybench.tasks.gc_pause import gc_paused

# A command's module has a function `command` or, with subcommands, `app`.
COMMANDS = {
    "run": "Measure, store, and compare with earlier runs.",
    "ab": "Measure two variants against each other, now.",
    "time": "Time commands against the first, with no config file.",
    "status": "Show what is new in the nightly runs, and what is still open.",
    "compare": "Judge a stored run against a history.",
    "changes": "Show where history stepped, and what changed there.",
    "history": "Print the series that match, with a small plot.",
    "show": "Print a stored run, an A/B comparison or an event.",
    "list": "List the stored names, or one name's runs.",
    "amend": "Exclude a run, undo an acceptance, rename a benchmark or a machine.",
    "import": "Store other tools' output as one run.",
    "dashboard": "Write the static site.",
    "calibrate": "Measure this machine's false-alarm rate and resolution.",
    "doctor": "Show devices, drivers and sources of noise.",
    "bisect": "Find the commit behind a change.",
    "profile": "Find the functions behind a change.",
    "include": "Print the folder of the C and C++ headers.",
    "github": "The pull request bot and its workflows.",
    "publish": "Add finished runs to a results branch.",
    "merge": "Join the shards of a run.",
    "export": "Write upstream's result and dashboard data files.",
    "to_hist": "Upstream's `compare.py to_hist`.",
}
_MODULES = {
    "import": "commands.import_",
    "list": "commands.list_",
    "export": "upstream.export",
    "to_hist": "upstream.to_hist",
}
_INTERRUPTED = 128 + signal.SIGINT
_PLAIN: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False}


class _LazyGroup(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            module = _loaded(module_of(args[0]))
            self.commands[args[0]] = _command_of(module, args[0])
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (EOFError, BrokenPipeError) as error:  # typer would exit 1 for these
            raise InputError(f"a child process ended unexpectedly: {error!r}") from error


def module_of(command: str) -> str:
    return f"steadybench.cli.{_MODULES.get(command, f'commands.{command}')}"


def _loaded(name: str) -> ModuleType:
    """What imports make lives as long as the process, so the collector need never walk it."""
    if name not in sys.modules:
        with gc_paused():
            importlib.import_module(name)
            gc.freeze()
    return sys.modules[name]


def _command_of(module: ModuleType, name: str) -> Any:
    holder = typer.Typer(add_completion=False, **_PLAIN)
    if hasattr(module, "app"):
        holder.add_typer(module.app, name=name)
    else:
        holder.command(name, cls=getattr(module, "Parser", None))(module.command)
    return typer.main.get_group(holder).commands[name]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"steadybench {version('steadybench')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Benchmarks for GPU runtimes, with verdicts that can be trusted.

    Exit codes: 0 all is well, 1 a regression, 2 bad usage or input, 3 a benchmark failed or is
    missing, or nothing was measured or could be compared with a named baseline.
    """


def _application() -> typer.Typer:
    app = typer.Typer(
        cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]}, **_PLAIN
    )
    app.callback(no_args_is_help=True)(_root)
    for name, summary in COMMANDS.items():
        app.command(name, short_help=summary)(lambda: None)  # stands in until it is asked for
    return app


def execute(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit code."""
    try:
        _application()(list(arguments), prog_name="steadybench")
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except InputError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return ExitCode.BAD_INPUT


def main() -> None:
    open_standard_streams()
    try:
        code = execute(sys.argv[1:])
    except Exception as error:  # Python would exit 1, which says that there is a regression
        if os.environ.get("STEADYBENCH_TRACEBACK"):
            sys.excepthook(type(error), error, error.__traceback__)
        complain(_unexpected(error))
        code = ExitCode.BAD_INPUT
    sys.exit(code)


def _unexpected(error: Exception) -> str:
    if isinstance(error, MemoryError) or str(error) == "can't start new thread":
        return "out of memory or threads; take fewer sides or runs at once, or raise `ulimit`"
    what = f"{type(error).__name__}: {error}".strip().splitlines()[0]
    return f"unexpected {what:.300}; set STEADYBENCH_TRACEBACK=1 to see where"
