"""A Python file of cases, or a suite for pytest or asv, served by each side's own interpreter."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from steadybench.model.benchmark import Benchmark, Interpretation, Launch
from steadybench.model.implementation import may_select
from steadybench.model.plan import HARNESSES, Plan
from steadybench.model.run import Selection
from steadybench.model.selection import selects
from steadybench.plan.context import Context
from steadybench.plan.labels import cases_to_list, served_cases
from steadybench.plan.providers.versus_names import possible_names


def suites(context: Context) -> list[str]:
    request = context.request
    return [request.harness or request.file.name] if request.file else []


def chosen(context: Context) -> list[str]:
    return suites(context)


def provide(context: Context, suites: Sequence[str]) -> Plan:
    request = context.request
    if request.file is None:
        files = (one for one in request.expected_suites if one.endswith(".py") or one in HARNESSES)
        return Plan(benchmarks=(), selection=Selection(left_out_suites=tuple(files)))
    from steadybench.bench.launch import command

    [name], served = suites, command(context.values["python"], request.file, request.harness)
    launch = context.applied(Launch(command=served, cwd=str(Path.cwd())), moved=True)
    if request.harness:
        preference = {"STEADYBENCH_INSTALLED_FIRST": ("1",)} if request.compares_pythons else {}
        launch = structs.replace(launch, brief=True, prepend=launch.prepend | preference)
    else:
        launch = structs.replace(launch, versus=possible_names(request.file))
    whole = Benchmark(
        suite=name,
        name=name,
        launch=launch,
        interpretation=Interpretation(
            format="serve", metrics=context.config.metrics, keep=request.filter
        ),
    )
    whole = context.on_own_code(whole)
    is_ambiguous = request.filter and (request.harness or selects(request.filter, whole))
    if not (request.listing or is_ambiguous):
        return Plan(benchmarks=(whole,))
    # The filter chooses among the cases, even where it also matches the file's name.
    every = (cases_to_list if request.listing else served_cases)(whole, context)
    cases = tuple(
        whole.changed(name=one.label)
        for one in every
        if selects(request.filter, one) or may_select(request.filter, one.label, launch.versus)
    )
    if request.listing:
        return Plan(benchmarks=cases if every else (whole,))
    if not cases and not (every and request.harness):
        return Plan(benchmarks=(whole,))
    keep = rf"^(?:{'|'.join(re.escape(case.name) for case in cases)})(?: \[\S+\])?$"
    return Plan(benchmarks=(whole.changed(keep=keep),), selection=Selection(left_out=(whole.key,)))
