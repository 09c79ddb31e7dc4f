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
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Struct

from steadybench.model.errors import InputError
from steadybench.model.notes.planning import Planning
from steadybench.model.progress import Progress
from steadybench.model.text import counted

T = TypeVar("T")

_ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"),
}
_GONE = "GONE"  # Slurm forgets a job some minutes after its end
# These would move the files that carry the results, or run a job on more than one node.
_RESERVED = {"array", "error", "nodes", "ntasks", "ntasks-per-node", "output", "wrap"}
_SHARING = {"cpus-per-task", "cpus-per-gpu", "oversubscribe"}
_LONGEST_POLL = 30.0  # seconds; the controller serves a whole cluster
_FILE_DELAY = 60.0  # a network file system may show a new file this much later
_SILENCE = 600.0  # how long the controller may be away, as for a restart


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
            if name in _RESERVED:
                raise InputError(f"--slurm cannot set {name}: steadybench sets that itself")


class Ending(NamedTuple, Generic[T]):
    """Either `value` or `problem` is None."""

    job: str
    host: str
    value: T | None
    problem: str | None


def run_jobs(
    calls: Sequence[Callable[[], T]], options: SlurmOptions, progress: Progress
) -> list[Ending[T]]:
    """Make each call in a job of its own and wait for them all. If we stop, they are cancelled."""
    folder = options.folder / uuid.uuid4().hex[:12]
    executor, jobs = _executor(folder, options), []
    # CI stops a command with SIGTERM, which would otherwise leave the jobs holding their nodes.
    usual = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        for call in calls:
            jobs.append(_submit(executor, call))
        ids = [job.job_id for job in jobs]
        progress.say(f"Submitted {counted(len(ids), 'Slurm job')}: {', '.join(ids)} ({folder})")
        states = _wait(ids, progress)
    except BaseException:
        if jobs:
            subprocess.run(["scancel", *(job.job_id for job in jobs)], capture_output=True)
        raise
    finally:
        signal.signal(signal.SIGTERM, usual)
    endings: list[Ending[T]] = [_ending(job, *states[job.job_id]) for job in jobs]
    if not any(ending.problem for ending in endings):
        shutil.rmtree(folder, ignore_errors=True)
    return endings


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


def _wait(ids: Sequence[str], progress: Progress) -> dict[str, tuple[str, str]]:
    """Each job's last state and node. submitit's own wait needs accounting, which is optional."""
    ended: dict[str, tuple[str, str]] = {}
    started = heard = time.monotonic()
    progress.advance(0, len(ids), "waiting for Slurm")
    while waiting := [job for job in ids if job not in ended]:
        time.sleep(min(0.5 + (time.monotonic() - started) / 20, _LONGEST_POLL))
        try:
            queue, heard = _queue(waiting), time.monotonic()
        except subprocess.CalledProcessError as error:
            if time.monotonic() - heard > _SILENCE:
                raise InputError(f"Slurm does not answer: {error.stderr.strip()}") from None
            continue
        for job in waiting:
            state, node = queue.get(job, (_GONE, ""))
            if state in _ENDED or state == _GONE:
                ended[job] = state, node
                progress.advance(len(ended), len(ids), f"job {job}: {_in_words(state)}")
    return ended


def _queue(ids: Sequence[str]) -> dict[str, tuple[str, str]]:
    done = subprocess.run(
        ["squeue", "--noheader", "--states=all", "--format=%i|%T|%N", f"--jobs={','.join(ids)}"],
        capture_output=True,
        text=True,
        errors="replace",
        # SQUEUE_PARTITION and the like would hide jobs that are still running.
        env={name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")},
    )
    if "Invalid job id" not in done.stderr:
        done.check_returncode()
    rows = (line.strip().split("|") for line in done.stdout.splitlines())
    return {row[0]: (row[1], row[2]) for row in rows if len(row) == 3}


def _ending(job: Any, state: str, node: str) -> Ending[Any]:
    """Only a job that ran to its end has a value: one that was stopped may have cut work short."""
    from submitit.core.utils import pickle_load

    if state in {"COMPLETED", _GONE} and _appears(job.paths.result_pickle):
        outcome, returned = pickle_load(job.paths.result_pickle)
        if outcome == "success":
            host, value = returned
            if isinstance(value, InputError):
                return Ending(job.job_id, host, None, str(value))
            return Ending(job.job_id, host, value, None)
    problem = Planning.JOB_LOST(job=job.job_id, why=_in_words(state))
    if job.paths.stdout.exists():
        problem += f" (log: {job.paths.stdout})"
    elif state in {"COMPLETED", "FAILED"}:
        problem += f"; can the nodes write to {job.paths.folder}?"
    return Ending(job.job_id, node, None, problem)


def _appears(path: Path) -> bool:
    deadline = time.monotonic() + _FILE_DELAY
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(1)
    return path.exists()


def _in_words(state: str) -> str:
    return "no longer in the queue" if state == _GONE else state.lower().replace("_", " ")
