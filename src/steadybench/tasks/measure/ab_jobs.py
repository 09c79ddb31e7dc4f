"""The whole jobs of `ab`, `calibrate` and `profile`: plan the sides, then measure them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from steadybench.judge.pairs.calibration import calibration
from steadybench.model.calibration import Calibration
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.model.plan import Plan, Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.checkout_cache import making_room
from steadybench.plan.planning import plans_for
from steadybench.runner.machine_lock import machine_lock
from steadybench.runner.settings import Settings
from steadybench.suites.config import Config
from steadybench.tasks.measure.ab import measure_ab
from steadybench.tasks.measure.ab_stop_rule import AbOptions, measure_pairs

if TYPE_CHECKING:
    from steadybench.store.folder import Store
    from steadybench.tasks.cluster.slurm_jobs import SlurmOptions


class Experiment(Struct, frozen=True, kw_only=True):
    """Variants to measure against each other, the base first."""

    config: Config
    request: Request
    variants: tuple[Variant, ...]
    settings: Settings = Settings()
    options: AbOptions = AbOptions()
    slurm: "SlurmOptions | None" = None

    @contextmanager
    def planned(self, progress: Progress) -> Iterator[list[Plan]]:
        """The machine is held from before the builds, which would disturb another's measuring."""
        with machine_lock(progress), making_room():
            yield plans_for(self.config, self.request, self.variants, progress)


def run_ab(
    job: Experiment, store: "Store | None", progress: Progress, *, profile: bool = False
) -> Comparison:
    """`store` takes the profiles of what regressed."""
    if job.slurm:
        from steadybench.tasks.cluster.slurm import ab_on_slurm, plans_on_slurm

        if profile:
            raise InputError("--profile works on this machine only, not with --executor slurm")
        if store:
            store.claim()
        with making_room():
            plans = plans_on_slurm(job.config, job.request, job.variants, job.slurm, progress)
            return ab_on_slurm(plans, job.settings, job.options, job.slurm, progress)
    with job.planned(progress) as plans:
        comparison = measure_ab(plans, job.settings, job.options, progress)
        if not profile:
            return comparison
        from steadybench.tasks.measure.profile import with_profiles

        return with_profiles(comparison, plans, job.settings, store, progress)


def calibrate(job: Experiment, tries: int, progress: Progress) -> Calibration:
    """Comparisons of a variant with itself, in which every alarm is a false one."""
    measured, settings = [], structs.replace(job.settings, explain=False)
    with job.planned(progress) as plans:
        for number in range(1, tries + 1):
            progress.say(f"comparison {number} of {tries}")
            measured.append(measure_pairs(plans, settings, job.options, progress))
    return calibration(
        [one.pairs[0] for one in measured], measured[0].rule, job.options.usual_pairs
    )
