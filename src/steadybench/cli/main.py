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

from steadybench.cli.help import SectionedCommand, write_sections
from steadybench.cli.streams import complain, open_standard_streams
from steadybench.model.cache_folder import explained
from steadybench.model.errors import ExitCode, InputError
from steadybench.tasks.gc_pause import gc_paused

# By task. A command's module has a function `command` or, with subcommands, `app`.
_SECTIONS = {
    "Measure a change": {
        "demo": "See it work: a real slowdown and its cause, in half a minute.",
        "time": "Time commands against the first, with no config file.",
        "ab": "Measure two commits, builds or settings side by side.",
        "include": "Print the folder of the C and C++ headers.",
    },
    "Find the cause": {
        "profile": "Find the functions or kernels behind a change.",
        "bisect": "Find the commit behind a change.",
    },
    "Keep a history": {
        "run": "Measure, store, and compare with earlier runs.",
        "status": "Show what is new in the nightly runs, and what is still open.",
        "compare": "Judge a stored run against a history.",
        "changes": "Show when each benchmark changed, and at which commits.",
        "history": "Print a benchmark's values over time, with a small plot.",
        "dashboard": "Write all of it as a static site.",
    },
    "Look after the stored runs": {
        "list": "List the stored names, or one name's runs.",
        "show": "Print a stored run, an A/B comparison or an event.",
        "import": "Store other tools' output as one run.",
        "amend": "Exclude a run, undo an acceptance, rename a benchmark or a machine.",
        "merge": "Join the shards of a run.",
    },
    "Work in CI": {
        "github": "Gate pull requests, or set up the bot and nightly runs.",
        "publish": "Add finished runs to a results branch.",
    },
    "Check this machine": {
        "doctor": "Show devices, drivers and sources of noise.",
        "calibrate": "Measure its rate of false alarms, and the least change it shows.",
    },
    "Come from Intel's scripts": {
        "export": "Write their result files, and their dashboard's data.",
        "to_hist": "Judge a run, with the flags of their `compare.py to_hist`.",
    },
}
COMMANDS = {name: text for section in _SECTIONS.values() for name, text in section.items()}
_MODULES = {
    "import": "commands.import_",
    "list": "commands.list_",
    "export": "upstream.export",
    "to_hist": "upstream.to_hist",
}
_INTERRUPTED = 128 + signal.SIGINT
_PLAIN: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False}


class _LazyGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        write_sections(formatter, {title: own.items() for title, own in _SECTIONS.items()})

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
        holder.command(name, cls=getattr(module, "Parser", SectionedCommand))(module.command)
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
    """Did this change make anything slower, and why?

    steadybench measures commands, pytest and asv suites, Python, C and C++ functions, GPU kernels
    and GPU runtimes. Start with `steadybench demo`.

    Exit codes: 0 all is well, 1 a regression, 2 bad usage or input, 3 a benchmark failed or is
    missing, or nothing could be measured or compared.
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
        complain(explained(error))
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
