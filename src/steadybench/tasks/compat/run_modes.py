"""What upstream's `--dry-run`, `--relative-perf` and `--flamegraph` make of a `run`."""

from collections.abc import Sequence

from steadybench.model.comparison import Comparison
from steadybench.model.progress import Progress
from steadybench.model.run import Run
from steadybench.runner.machine_lock import machine_lock
from steadybench.store.baseline import Baseline, baseline_for
from steadybench.store.folder import Store
from steadybench.tasks.history.compare import compare_with
from steadybench.tasks.measure.run import Job, plan_job


def replayed(job: Job, stored: Run | None, store: Store) -> Comparison | None:
    """`stored`, or else the latest run of the job's name, judged as if it were new."""
    stored = stored or (store.find(job.name) if store.has(job.name) else None)
    if stored is None:
        return None
    return compare_with(_baselines(job.baselines, stored, job, store), stored, job.rules)


def turned_around(job: Job, stored: Run, new: Run, store: Store) -> Comparison:
    """`stored` judged, with the new run as one of its baselines."""
    names = [name for name in job.baselines if name not in (job.name, stored.name)]
    baselines = [*_baselines(names, stored, job, store), Baseline([new])]
    return compare_with(baselines, stored, job.rules)


def profiled(job: Job, store: Store, progress: Progress, *, force: bool) -> list[str]:
    """Returns what failed."""
    from steadybench.tasks.measure.profile import flamegraphs

    store.check_writable()
    with machine_lock(progress):
        plan = plan_job(job, store, progress)
        return flamegraphs(plan, job.settings, store, job.name, progress, force=force).failures


def _baselines(names: Sequence[str], run: Run, job: Job, store: Store) -> list[Baseline]:
    return [baseline_for(store, name, run, job.rules.window) for name in names]
