"""Python calls as Slurm jobs, and what became of each."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Struct

from steadybench.model.errors import InputError
from steadybench.model.notes.planning import Planning
from steadybench.model.progress import Progress
from steadybench.model.text import counted
from steadybench.tasks.cluster.slurm_queue import GONE, in_words, wait_for

T = TypeVar("T")

# These would move the files that carry the results, run a job on more than one node or where
# squeue does not look, or change what sbatch answers.
_RESERVED = {
    *("array", "clusters", "error", "nodes", "ntasks", "ntasks-per-node", "output", "parsable"),
    *("quiet", "requeue", "test-only", "wait", "wrap"),
}
# In sbatch a variable wins over the script's options. It is SBATCH_ and the name, but for these.
_VARIABLES = {
    "array": ("SBATCH_ARRAY_INX",),
    "clusters": ("SBATCH_CLUSTERS", "SLURM_CLUSTERS"),
    "mem": ("SBATCH_MEM_PER_NODE",),
    "time": ("SBATCH_TIMELIMIT",),
}
_SHARING = {"cpus-per-task", "cpus-per-gpu", "oversubscribe"}
_FILE_DELAY = 60.0  # seconds; a network file system may show a new file this much later


class SlurmOptions(Struct, frozen=True, kw_only=True):
    folder: Path  # for the jobs' files; the nodes must see it under the same path
    jobs: int = 1
    sbatch: dict[str, str] = {}  # by long option name; an empty value for a switch
    cpus: str | None = None

    def __post_init__(self) -> None:
        for name, value in self.sbatch.items():
            if not re.fullmatch(r"[a-z][a-z-]+", name) or not value.isprintable():
                raise InputError(
                    f"--slurm takes a long option of sbatch, such as partition=gpu, not {name!r}"
                )
            if any(own.startswith(name) for own in _RESERVED):  # sbatch takes abbreviations
                raise InputError(f"--slurm cannot set {name}: steadybench sets that itself")


class JobEnd(NamedTuple, Generic[T]):
    """Either `value` or `problem` is None."""

    job: str
    host: str
    value: T | None
    problem: str | None


def run_jobs(
    calls: Sequence[Callable[[], T]], options: SlurmOptions, progress: Progress
) -> list[JobEnd[T]]:
    """Make each call in a job of its own and wait for them all. If we stop, they are cancelled."""
    folder = options.folder / uuid.uuid4().hex[:12]
    executor, jobs = _executor(folder, options), []
    folder.mkdir(mode=0o700, parents=True)  # the calls hold the real values of secrets
    # CI stops a command with SIGTERM, which would otherwise leave the jobs holding their nodes.
    usual = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        with _without_variables([*_RESERVED, *options.sbatch]):
            for call in calls:
                jobs.append(_submit(executor, call))
        ids = [job.job_id for job in jobs]
        progress.say(f"Submitted {counted(len(ids), 'Slurm job')}: {', '.join(ids)} ({folder})")
        states = wait_for(ids, progress)
    except BaseException:
        if jobs:
            subprocess.run(["scancel", *(job.job_id for job in jobs)], capture_output=True)
        _remove_calls(folder)
        raise
    finally:
        signal.signal(signal.SIGTERM, usual)
    endings: list[JobEnd[T]] = [_ending(job, *states[job.job_id]) for job in jobs]
    _remove_calls(folder)
    if not any(ending.problem for ending in endings):
        shutil.rmtree(folder, ignore_errors=True)
    return endings


def _remove_calls(folder: Path) -> None:
    """Only the logs, in which secrets are masked, outlive the jobs."""
    for file in folder.glob("*.pkl"):
        file.unlink(missing_ok=True)


def _executor(folder: Path, options: SlurmOptions) -> Any:
    try:
        import submitit
    except ImportError:
        raise InputError("--executor slurm needs `pip install 'steadybench[slurm]'`") from None
    for program in ("sbatch", "srun", "squeue", "scancel"):
        if not shutil.which(program):
            raise InputError(f"--executor slurm needs {program}, which is not on the PATH")
    if "%" in str(folder):
        raise InputError(f"Slurm reads % in a path as a pattern, so it cannot write to {folder}")
    # A neighbour on the node would be measured too, so the node is ours unless a share is asked.
    switches = {"no-requeue": ""} | ({} if _SHARING & options.sbatch.keys() else {"exclusive": ""})
    executor = submitit.SlurmExecutor(folder)
    executor.update_parameters(
        job_name="steadybench",
        time=None,  # the partition's own limit, in place of submitit's five minutes
        wckey=None,
        signal_delay_s=0,
        stderr_to_stdout=True,
        use_srun=False,
        additional_parameters={k: v or True for k, v in (switches | options.sbatch).items()},
    )
    return executor


@contextmanager
def _without_variables(options: Iterable[str]) -> Iterator[None]:
    """submitit gives sbatch this process's own environment."""
    names = (
        name
        for option in options
        for name in _VARIABLES.get(option, [f"SBATCH_{option.upper().replace('-', '_')}"])
    )
    hidden = {name: os.environ.pop(name) for name in names if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _submit(executor: Any, call: Callable[[], object]) -> Any:
    from submitit.core.utils import FailedJobError, FailedSubmissionError

    try:
        return executor.submit(_on_node, call)
    except (FailedJobError, FailedSubmissionError) as error:
        raise InputError(f"Slurm refused the job: {str(error).strip()}") from None


def _on_node(call: Callable[[], T]) -> tuple[str, T | InputError]:
    # submitit would ignore a cancellation and go on, with benchmarks that were cut short.
    for number in (signal.SIGTERM, signal.SIGUSR2):
        signal.signal(number, signal.SIG_DFL)
    host = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
    try:
        return host, call()
    except InputError as error:
        return host, error


def _ending(job: Any, state: str, node: str) -> JobEnd[Any]:
    """Only a job that ran to its end has a value: one that was stopped may have cut work short."""
    from submitit.core.utils import pickle_load

    if state in {"COMPLETED", GONE} and _appears(job.paths.result_pickle):
        outcome, returned = pickle_load(job.paths.result_pickle)
        if outcome == "success":
            host, value = returned
            if isinstance(value, InputError):
                return JobEnd(job.job_id, host, None, str(value))
            return JobEnd(job.job_id, host, value, None)
    problem: str = Planning.JOB_LOST(job=job.job_id, why=in_words(state))
    if job.paths.stdout.exists():
        problem += f" (log: {job.paths.stdout})"
    elif state in {"COMPLETED", "FAILED"}:
        problem += f"; can the nodes write to {job.paths.folder}?"
    return JobEnd(job.job_id, node, None, problem)


def _appears(path: Path) -> bool:
    deadline = time.monotonic() + _FILE_DELAY
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(1)
    return path.exists()
