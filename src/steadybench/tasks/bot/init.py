"""Putting the workflows into a repository."""

from pathlib import Path

from steadybench.github.workflows import WorkflowOptions, workflow_files
from steadybench.model.errors import InputError
from steadybench.plan.providers import PRESET_NAMES
from steadybench.store.files import write_replacing
from steadybench.tasks.bot.authorize import rigs_of


def write_workflows(options: WorkflowOptions, folder: Path, *, force: bool) -> list[Path]:
    """All of them or none."""
    rigs_of(options.runners, options.targets)
    texts = workflow_files(options, PRESET_NAMES)
    files = {folder / name: text.encode() for name, text in texts.items()}
    for path, data in files.items():
        if not force and path.exists() and path.read_bytes() != data:
            raise InputError(f"{path} exists and differs; --force replaces it")
    for path, data in files.items():
        write_replacing(path, data)
    return list(files)
