"""What `run`'s flags mean when --ref is a range of commits."""

import shlex
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from steadybench.cli.flags.measuring import Choice, Launching, Observing, Subject
from steadybench.cli.upstream.run_flags import Files
from steadybench.model.errors import InputError

USUAL_COMMITS = 20

Commits = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=2, help=f"Of a range, measure an even sample. Default: {USUAL_COMMITS}."
    ),
]

# By the names of the command's parameters.
_REFUSED = {
    "its result is the stored history": ("no_save", "dry_run"),
    "its commits are compared with each other": (
        *("compare", "relative_perf", "compare_type", "compare_max"),
        *("any_machine", "any_arguments"),
    ),
    "each run has its own commit and that commit's date": (
        *("git_commit", "github_repo", "timestamp_override"),
    ),
    "it is measured whole, on this machine": ("shard", "executor", "slurm_jobs", "slurm"),
    "it passes over a commit that fails": ("exit_on_failure",),
    "that is for a single run": (
        *("flamegraph", "chart", "plot"),
        *(one.name for one in fields(Files)),
    ),
}
_FOR_BISECT = {
    *(one.name for group in (Choice, Subject, Launching, Observing) for one in fields(group)),
    *("workdir", "variant", "threshold", "no_check"),
}


def is_range(ref: str | None) -> bool:
    """No name of a ref has two dots in a row, but git's search ":/text" may."""
    return ref is not None and ".." in ref and ":/" not in ref and "^{/" not in ref


def refuse_what_cannot_apply(context: typer.Context) -> None:
    for parameter in _given(context):
        for why in (why for why, names in _REFUSED.items() if parameter.name in names):
            raise InputError(f"{parameter.opts[0]} cannot be used with a range of commits: {why}")


def bisect_command(context: typer.Context, good: str, bad: str) -> str:
    """With the flags that chose the benchmarks, and how they run."""
    words = ["steadybench", "bisect", good, bad]
    for parameter in (one for one in _given(context) if one.name in _FOR_BISECT):
        flag, value = (
            [one for one in parameter.opts[:1] if one[0] == "-"],
            context.params[parameter.name],
        )
        for each in value if isinstance(value, list | tuple) else [value]:
            words += flag if each is True else [*flag, _briefly(str(each))]
    return shlex.join(words)


def _given(context: typer.Context) -> Iterator[Any]:
    for parameter in context.command.params:
        source = context.get_parameter_source(parameter.name or "")
        if source and source.name == "COMMANDLINE":
            yield parameter


def _briefly(word: str) -> str:
    """The parser has made paths absolute."""
    path = Path(word)
    if not (path.is_absolute() and path.is_relative_to(Path.cwd())):
        return word
    return str(path.relative_to(Path.cwd()))
