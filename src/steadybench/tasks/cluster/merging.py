"""The whole job of `merge`: find the shards, join them, store the run and judge it."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from msgspec import Struct, structs

from steadybench.model.comparison import WINDOW, Comparison
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress
from steadybench.model.run import Run
from steadybench.store.baseline import baseline_for
from steadybench.store.files import read_run
from steadybench.store.folder import Store
from steadybench.store.names import check_name
from steadybench.tasks.cluster.shards import latest_shards, merge, missing_shards
from steadybench.tasks.history.compare import Rules, compare_with


class MergeJob(Struct, frozen=True, kw_only=True):
    parts: Sequence[str]  # the name that the shards were saved under, or their files
    within: timedelta
    rules: Rules
    name: str | None = None
    baselines: tuple[str, ...] = ()
    partial: bool = False


def merge_job(job: MergeJob, store: Store, progress: Progress) -> Comparison:
    run = _merged_and_stored(job, store, progress)
    baselines = [baseline_for(store, name, run, job.rules.window) for name in run.baselines]
    return compare_with(baselines, run, job.rules)


def _merged_and_stored(job: MergeJob, store: Store, progress: Progress) -> Run:
    run = merge(_shards(job, store))
    for baseline in job.baselines:
        if not store.is_file(baseline):
            store.require(baseline.partition("@")[0])
    name = check_name(job.name or run.name)
    inherited = tuple(name if baseline == run.name else baseline for baseline in run.baselines)
    run = structs.replace(run, name=name, baselines=job.baselines or inherited or (name,))
    if (absent := missing_shards(run)) and not job.partial:
        progress.warn(
            f"nothing is stored without shard {', '.join(map(str, absent))} of {len(run.merged)}; "
            "merge again when it is there, or give --partial"
        )
        return run
    if any(earlier.merged == run.merged for earlier in store.runs(name, last=WINDOW)):
        raise InputError(f"these shards are already merged into a run of {name}")
    run = store.save(run)
    progress.say(f"stored as {store.path_of(run)}")
    return run


def _shards(job: MergeJob, store: Store) -> list[Run]:
    name, *others = job.parts
    if not others and (stored := store.shards(name)):
        return latest_shards(stored, store.runs(name, last=WINDOW), job.within)
    if not others and not store.is_file(name):
        raise InputError(f"no shards of {name!r} in {store.root}; `run --shard I/N` makes them")
    return [read_run(Path(part)) for part in job.parts]
