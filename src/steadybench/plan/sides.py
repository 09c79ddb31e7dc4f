"""A variant made ready to measure: built, planned and proved."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from steadybench.git.commits import commit_at
from steadybench.model.plan import Checkout, Plan, Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.planning import plan_for
from steadybench.plan.proof import prove
from steadybench.runner.process import Launcher
from steadybench.runner.settings import Settings
from steadybench.suites.config import Config


def plan_side(
    config: Config, request: Request, variant: Variant, launcher: Launcher, progress: Progress
) -> Plan:
    checkouts = built_sources(config, variant, progress)
    plan = prove(
        plan_for(config, request, variant, checkouts, progress), request, launcher, progress
    )
    built = next(iter(checkouts.values()), None)
    commit = built.commit if built else plan.commit or commit_at(config.folder or Path())
    return structs.replace(plan, commit=commit)


def plan_sides(
    config: Config,
    request: Request,
    variants: Sequence[Variant],
    settings: Settings,
    progress: Progress,
) -> list[Plan]:
    with Launcher(settings.cpus) as launcher:
        return [plan_side(config, request, variant, launcher, progress) for variant in variants]


def built_sources(config: Config, variant: Variant, progress: Progress) -> dict[str, Checkout]:
    if not config.sources and variant.ref is None:
        return {}
    from steadybench.plan.sources import checkouts_for

    return checkouts_for(config, variant, progress)
