"""Flags that send a measuring command to several machines."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from steadybench.cli.flags.shared import variables
from steadybench.model.errors import InputError

if TYPE_CHECKING:
    from steadybench.tasks.cluster.slurm_jobs import SlurmOptions


class Place(StrEnum):
    LOCAL = "local"
    SLURM = "slurm"


ShardChoice = Annotated[
    str | None,
    typer.Option("--shard", metavar="I/N", help="Measure the I-th of N parts; see `merge`."),
]
Executor = Annotated[
    Place, typer.Option("--executor", case_sensitive=False, help="Where to measure.")
]
SlurmJobs = Annotated[
    int | None,
    typer.Option(
        "--slurm-jobs", metavar="N", min=1, max=1000, help="Jobs to share the work. Default: 1."
    ),
]
SlurmFlags = Annotated[
    list[str] | None,
    typer.Option(
        "--slurm",
        metavar="OPTION[=VALUE]",
        help="An option of sbatch, such as partition=gpu, gres=gpu:1 or exclusive; repeatable.",
    ),
]


def slurm_options(
    executor: Place, jobs: int | None, flags: list[str] | None, results_dir: Path, cpus: str | None
) -> "SlurmOptions | None":
    """None for a local run. `cpus` is the text of --cpus, which only the node can check."""
    if executor is Place.LOCAL:
        if jobs or flags:
            raise InputError("--slurm and --slurm-jobs need --executor slurm")
        return None
    from steadybench.tasks.cluster.slurm_jobs import SlurmOptions

    assignments = [flag if "=" in flag else f"{flag}=" for flag in flags or ()]
    return SlurmOptions(
        folder=results_dir.absolute() / "slurm",
        jobs=jobs or 1,
        sbatch={name.lstrip("-"): v for name, v in variables("--slurm", assignments).items()},
        cpus=cpus,
    )
