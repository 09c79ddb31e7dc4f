"""The suites of Intel's scripts."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from steadybench.model.errors import InputError
from steadybench.model.plan import Plan, Variant
from steadybench.plan.context import Context
from steadybench.plan.providers import builtin
from steadybench.suites.toolchain import forced_adapter
from steadybench.suites.upstream import PRESETS, SUITES

_DEFAULT_ADAPTER = "level_zero"  # which the histories of Intel's scripts assume


def suites(context: Context) -> list[str]:
    return list(SUITES)


def chosen(context: Context) -> list[str]:
    request, workdir = context.request, context.variant.workdir
    if request.suites:
        own = set() if workdir else {benchmark.suite for benchmark in context.config.benchmarks}
        return [name for name in request.suites if name in SUITES and name not in own]
    if not workdir and request.preset in (None, *builtin.PRESETS):
        return []
    if request.preset == "Quick":
        if request.backends:
            return []
        known = ", ".join(PRESETS)
        raise InputError(f"Quick is the built-in suite's; WORKDIR's presets are {known}")
    return list(PRESETS[request.preset or "Full"])


def with_default_adapter(context: Context) -> Variant:
    variant = context.variant
    is_due = variant.sycl and not variant.adapter and chosen(context)
    adapter = forced_adapter(os.environ | variant.env) or _DEFAULT_ADAPTER
    return replace(variant, adapter=adapter) if is_due else variant


def provide(context: Context, suites: Sequence[str]) -> Plan:
    """With none chosen, none is left out: a run that lost its WORKDIR misses them."""
    if not suites:
        return Plan(benchmarks=())
    from steadybench.plan.providers.upstream.cases import upstream_plan

    return upstream_plan(context, suites)
