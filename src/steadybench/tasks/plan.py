"""From the config, the flags and a variant to the benchmarks that will be launched."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from steadybench.model.benchmark import BUILTIN_SUITE
from steadybench.model.errors import InputError
from steadybench.model.plan import Checkout, Plan, Request, Variant
from steadybench.model.progress import Progress
from steadybench.model.run import Selection
from steadybench.suites.config import Config
from steadybench.suites.entries import filled, prints_labels
from steadybench.suites.matrix import substitute


def plan_for(
    config: Config,
    request: Request,
    variant: Variant,
    checkouts: Mapping[str, Checkout],
    progress: Progress,
) -> Plan:
    folders = {name: str(checkout.path) for name, checkout in checkouts.items()}
    variant = replace(variant, env={k: substitute(v, folders) for k, v in variant.env.items()})
    if BUILTIN_SUITE in request.suites or not (request.suites or config.benchmarks):
        from steadybench.tasks.backends import builtin_plan

        return builtin_plan(request, variant, progress)
    chosen = []
    for benchmark in config.benchmarks:
        if request.suites and benchmark.suite not in request.suites:
            continue
        benchmark = replace(filled(benchmark, folders), env=benchmark.env | variant.env)
        if re.search(request.filter or "", benchmark.name):
            chosen.append(benchmark)
        elif prints_labels(benchmark):
            chosen.append(replace(benchmark, keep=request.filter))
    if not chosen:
        raise InputError("no benchmark is selected")
    selection = Selection(filter=request.filter, suites=request.suites)
    return Plan(benchmarks=tuple(chosen), variant=variant, selection=selection)
