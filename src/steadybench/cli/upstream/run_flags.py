"""The flags of upstream's `main.py` that only `run` takes."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from steadybench.cli.flags import shared
from steadybench.cli.flags.dates import run_date
from steadybench.cli.flags.parser import OptionalValue
from steadybench.git.commits import commit_named
from steadybench.model.errors import InputError
from steadybench.model.run import Commit


class MarkdownSize(StrEnum):
    DEFAULT = "default"
    FULL = "full"


class HtmlMode(StrEnum):
    LOCAL = "local"
    REMOTE = "remote"


class FlamegraphMode(StrEnum):
    EXCLUSIVE = "exclusive"
    INCLUSIVE = "inclusive"
    FORCE = "force"


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"
    CRITICAL = "critical"


def _optional(*values: str) -> OptionalValue:
    """The first is implied. A misspelt one is taken as a value, so that the error names it."""

    def is_value(word: str) -> bool:
        is_workdir = Path(word).is_dir() or word.endswith(".py")
        return word in values or not (word.startswith("-") or is_workdir)

    return OptionalValue(values[0], is_value)


OPTIONAL_VALUES = {
    "output_markdown": _optional(*MarkdownSize),
    "output_html": _optional(*HtmlMode),
    "flamegraph": _optional(*FlamegraphMode),
    "compute_runtime": _optional("pinned"),
}


@dataclass(frozen=True)
class Settling:
    iterations_stddev: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, max=1000, help="An unsettled result gets N times the launches."
        ),
    ] = 5
    stddev_threshold: Annotated[
        float,
        typer.Option(
            metavar="F", callback=shared.fraction, help="The scatter that counts as settled."
        ),
    ] = 0.02
    exit_on_failure: Annotated[
        bool, typer.Option("--exit-on-failure", help="Stop at the first failure.")
    ] = False


@dataclass(frozen=True)
class Provenance:
    git_commit: Annotated[
        str | None,
        typer.Option(metavar="COMMIT", help="What is under test. Default: this checkout's HEAD."),
    ] = None
    github_repo: Annotated[
        str | None, typer.Option(metavar="OWNER/REPO", help="The repository of --git-commit.")
    ] = None
    timestamp_override: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="The run's date, in UTC unless it has a zone."),
    ] = None
    detect_version: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Record versions: sycl, compute_runtime, or both."),
    ] = None

    def commit(self) -> Commit | None:
        return commit_named(self.git_commit, self.github_repo)

    def date(self) -> datetime | None:
        given = self.timestamp_override
        return None if given is None else run_date("--timestamp-override", given)

    def versions(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, (self.detect_version or "").split(","))))


_Days = Annotated[
    int | None, typer.Option(metavar="DAYS", min=0, max=100_000, help="As for `export`.")
]


@dataclass(frozen=True)
class Files:
    output_markdown: Annotated[
        MarkdownSize | None,
        typer.Option(metavar="[full]", help="Write benchmark_results.md; bare, it fits a comment."),
    ] = None
    output_html: Annotated[
        HtmlMode | None,
        typer.Option(
            metavar="[local|remote]", help="Write the dashboard, and Intel's data.js or .json."
        ),
    ] = None
    output_dir: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="For both. Default: here for Markdown, html in the results folder for the site.",
        ),
    ] = None
    produce_github_summary: Annotated[
        bool, typer.Option("--produce-github-summary", help="Write github_summary_exe.md.")
    ] = False
    archive_baseline_after: _Days = None
    archive_pr_after: _Days = None

    def __post_init__(self) -> None:
        if self.output_dir and not (self.output_markdown or self.output_html):
            raise InputError("--output-dir needs --output-markdown or --output-html")
        ages = self.archive_baseline_after, self.archive_pr_after
        if ages != (None, None) and not self.output_html:
            raise InputError("--archive-baseline-after and --archive-pr-after need --output-html")


_Refused = Annotated[str | None, typer.Option(hidden=True)]
_BUILD_YOURSELF = "build the suite yourself, or give it `build` commands in the config file"
_INSTEAD = {
    "redownload": "put the input data into WORKDIR yourself",
    "build_jobs": _BUILD_YOURSELF,
    "compute_benchmarks_source_dir": _BUILD_YOURSELF,
    "compute_runtime": "build the driver yourself, and pass its folder with --driver",
    "build_igc": "build the driver and its compiler yourself, and pass their folder with --driver",
    "cudnn_directory": _BUILD_YOURSELF,
    "cublas_directory": _BUILD_YOURSELF,
    "hip_arch": _BUILD_YOURSELF,
    "detect_version_cpp_path": "--detect-version asks the toolchain's own programs, so drop it",
    "ur": "Unified Runtime is taken from the toolchain, so pass --sycl",
}


@dataclass(frozen=True)
class Building:
    """Upstream downloads and builds. We do neither, which is what the first two ask for."""

    offline: Annotated[bool, typer.Option("--offline", hidden=True)] = False
    no_rebuild: Annotated[bool, typer.Option("--no-rebuild", hidden=True)] = False
    redownload: Annotated[bool, typer.Option("--redownload", hidden=True)] = False
    build_igc: Annotated[bool, typer.Option("--build-igc", hidden=True)] = False
    build_jobs: _Refused = None
    compute_benchmarks_source_dir: _Refused = None
    compute_runtime: _Refused = None
    cudnn_directory: Annotated[
        str | None, typer.Option("--cudnn-directory", "--cudnn_directory", hidden=True)
    ] = None
    cublas_directory: Annotated[
        str | None, typer.Option("--cublas-directory", "--cublas_directory", hidden=True)
    ] = None
    hip_arch: _Refused = None
    detect_version_cpp_path: _Refused = None
    ur: _Refused = None

    def __post_init__(self) -> None:
        for name, instead in _INSTEAD.items():
            if getattr(self, name) not in (None, False):
                flag = f"--{name.replace('_', '-')}"
                raise InputError(f"{flag}: steadybench downloads and builds nothing; {instead}")
