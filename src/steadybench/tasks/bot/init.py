"""Putting the workflows into a repository."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from steadybench.git.worktrees import top_of
from steadybench.github.workflows import (
    GATE_FILE,
    GateOptions,
    WorkflowOptions,
    gate_file,
    workflow_files,
)
from steadybench.model.errors import InputError
from steadybench.plan.providers import PRESET_NAMES
from steadybench.store.files import write_replacing
from steadybench.tasks.bot import python_project
from steadybench.tasks.bot.authorize import rigs_of


def write_workflows(options: WorkflowOptions, folder: Path, *, force: bool) -> list[Path]:
    rigs_of(options.runners, options.targets)
    return _write(workflow_files(options, PRESET_NAMES), folder, force)


def require_repository_root() -> None:
    """The gate's paths and its install step are those of this folder."""
    if (top := top_of(Path())) and top != Path.cwd():
        raise InputError(f"run this in {top}, where the workflow's steps will run")


def gate_options(
    flags: Sequence[str], install: str, install_secret: str | None, submodules: bool
) -> GateOptions:
    with_pytest = any(flag.partition("=")[0] == "--pytest" for flag in flags)
    return GateOptions(
        install=install,
        install_secret=install_secret,
        submodules=submodules,
        gate_flags=flags,
        pip_arguments=python_project.pip_arguments(Path(), with_pytest=with_pytest),
        python_version=python_project.python_version(Path()),
    )


def write_gate(options: GateOptions, folder: Path, *, force: bool) -> Path:
    return _write({GATE_FILE: gate_file(options)}, folder, force)[0]


def _write(texts: Mapping[str, str], folder: Path, force: bool) -> list[Path]:
    """All of them or none."""
    files = {folder / name: text.encode() for name, text in texts.items()}
    for path, data in files.items():
        if not force and path.exists() and path.read_bytes() != data:
            raise InputError(f"{path} exists and differs; --force replaces it")
    for path, data in files.items():
        write_replacing(path, data)
    return list(files)
