"""Waiting for Slurm's jobs. submitit's own wait needs accounting, which is optional."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from typing import NamedTuple

from steadybench.model.errors import InputError
from steadybench.model.progress import Progress

GONE = "GONE"  # Slurm forgets a job some minutes after its end
_ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED"),
    *("NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT", GONE),
}
# A job that was frozen has timed its own absence, and one that is held waits for a person.
_SPOILED = {"SUSPENDED", "STOPPED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"}
# Reasons for which a job stays pending however long one waits: it asks for more than is allowed.
_HOPELESS = re.compile(
    r"BadConstraints|DependencyNeverSatisfied|Invalid(Account|QOS)|Partition(Node|Time)Limit"
    r"|(Assoc|QOS)Max\w+Per(Job|Node)\w*|launch.failed.requeued.held"
)
_USUAL_REASONS = ("", "None", "Priority", "Resources")
_LONGEST_POLL = 30.0  # seconds; the controller serves a whole cluster
_SILENCE = 600.0  # how long the controller may be away, as for a restart


class _Queued(NamedTuple):
    state: str
    node: str = ""
    reason: str = ""


def wait_for(ids: Sequence[str], progress: Progress) -> dict[str, tuple[str, str]]:
    """Each job's last state and node. One that cannot give a true result is cancelled."""
    ended: dict[str, tuple[str, str]] = {}
    told = set(_USUAL_REASONS)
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
            state, node, reason = queue.get(job, _Queued(GONE))
            hopeless = state == "PENDING" and _HOPELESS.fullmatch(reason)
            if hopeless or state in _SPOILED:
                subprocess.run(["scancel", job], capture_output=True)
                state = f"it would never start ({reason})" if hopeless else state
            elif state not in _ENDED:
                if state == "PENDING" and reason not in told:
                    told.add(reason)
                    progress.say(f"job {job} is pending: {reason}")
                continue
            ended[job] = state, node
            progress.advance(len(ended), len(ids), f"job {job}: {in_words(state)}")
    return ended


def in_words(state: str) -> str:
    if state == GONE:
        return "no longer in the queue"
    return state.lower().replace("_", " ") if state.isupper() else state


def _queue(ids: Sequence[str]) -> dict[str, _Queued]:
    # --all: a job in a hidden partition would seem gone.
    flags = ("--noheader", "--all", "--states=all", "--format=%i|%T|%N|%r")
    done = subprocess.run(
        ["squeue", *flags, f"--jobs={','.join(ids)}"],
        capture_output=True,
        text=True,
        errors="replace",
        # SQUEUE_PARTITION and the like would hide jobs that are still running.
        env={
            k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SLURM_CLUSTERS"))
        },
    )
    if "Invalid job id" not in done.stderr:
        done.check_returncode()
    rows = (line.strip().split("|", 3) for line in done.stdout.splitlines())
    return {row[0]: _Queued(*row[1:]) for row in rows if len(row) > 1}
