"""From the config, the flags and a variant to the benchmarks that will be launched."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from steadybench.model.benchmark import BUILTIN_SUITE
from steadybench.model.errors import InputError, nearest
from steadybench.model.plan import Checkout, Plan, Request, Variant
from steadybench.model.progress import Progress
from steadybench.model.run import Selection
from steadybench.plan.suite_planner import Site
from steadybench.plan.upstream import upstream_plan
from steadybench.runner.process import Launcher
from steadybench.suites.config import Config
from steadybench.suites.entries import filled, prints_labels
from steadybench.suites.matrix import substitute
from steadybench.suites.targets import adapter_claimed_by
from steadybench.suites.toolchain import Toolchain, toolchain_of
from steadybench.suites.upstream import PRESETS, SUITES

_BUILTIN_PRESETS = ("Quick", "Full")
PRESET_NAMES = tuple(dict.fromkeys([*_BUILTIN_PRESETS, *PRESETS]))
_UPSTREAM_ADAPTER = "level_zero"  # upstream's default, which its histories assume


def plan_for(
    config: Config,
    request: Request,
    variant: Variant,
    checkouts: Mapping[str, Checkout],
    progress: Progress,
) -> Plan:
    """The plan's variant has absolute paths, with the sources' checkouts filled in."""
    sources = {name: str(checkout.path) for name, checkout in checkouts.items()}
    request = _spelled_right(request, config)
    variant = _resolved(variant, sources)
    suites = _upstream_suites(config, request, variant)
    if suites and variant.sycl and not variant.adapter:
        variant = replace(variant, adapter=_UPSTREAM_ADAPTER)
    toolchain = toolchain_of(variant, check=not request.listing)
    parts = [_config_part(config, request, variant, toolchain, sources)]
    if suites:
        with Launcher() as launcher:
            site = Site(config, request, variant, toolchain, sources, launcher, progress)
            parts.append(upstream_plan(suites, site))
    by_default = not (request.suites or config.benchmarks or suites)
    builtin = by_default or request.backends or BUILTIN_SUITE in request.suites
    if by_default and config.path and not request.backends:
        progress.say(f"{config.path} has no [[benchmark]], so the built-in suite runs")
    if builtin:
        parts.append(_builtin_part(request, variant, progress))
    # A suite that was not chosen is not missing. One whose config or WORKDIR was lost is.
    unchosen = [] if builtin else [BUILTIN_SUITE]
    unchosen += [name for name in SUITES if suites and name not in suites]
    plan = _joined(parts, request, variant, unchosen)
    if not plan.benchmarks:
        raise InputError(_why_nothing(request, plan))
    return plan


def _spelled_right(request: Request, config: Config) -> Request:
    suites = [BUILTIN_SUITE, *(benchmark.suite for benchmark in config.benchmarks), *SUITES]
    return replace(
        request,
        suites=tuple(dict.fromkeys(_one_of("suite", name, suites) for name in request.suites)),
        preset=request.preset and _one_of("preset", request.preset, PRESET_NAMES),
    )


def _one_of(kind: str, given: str, names: Iterable[str]) -> str:
    known = list(dict.fromkeys(names))
    for name in sorted(known, key=given.__ne__):
        if name.casefold() == given.casefold():
            return name
    hint = nearest(given, known) or f"; there are {', '.join(known[:20])}"
    raise InputError(f"unknown {kind} {given!r}{hint}")


def _resolved(variant: Variant, sources: Mapping[str, str]) -> Variant:
    def path(given: Path | None) -> Path | None:
        return given and Path(substitute(str(given), sources)).absolute()

    return replace(
        variant,
        env={name: substitute(value, sources) for name, value in variant.env.items()},
        adapter=variant.adapter and variant.adapter.lower(),
        sycl=path(variant.sycl),
        driver=path(variant.driver),
        workdir=path(variant.workdir),
    )


def _upstream_suites(config: Config, request: Request, variant: Variant) -> list[str]:
    if request.suites:
        own = set() if variant.workdir else {benchmark.suite for benchmark in config.benchmarks}
        return [name for name in request.suites if name in SUITES and name not in own]
    if not variant.workdir and request.preset in (None, *_BUILTIN_PRESETS):
        return []
    if request.preset == "Quick":
        if request.backends:
            return []
        raise InputError(
            f"Quick is the built-in suite's; WORKDIR's presets are {', '.join(PRESETS)}"
        )
    return list(PRESETS[request.preset or "Full"])


def _config_part(
    config: Config,
    request: Request,
    variant: Variant,
    toolchain: Toolchain,
    sources: dict[str, str],
) -> Plan:
    on_sycl = bool(variant.sycl or variant.adapter or adapter_claimed_by(request.save_name))
    chosen = []
    for benchmark in config.benchmarks:
        if request.suites and benchmark.suite not in request.suites:
            continue
        named = re.search(request.filter or "", benchmark.name)
        if named or prints_labels(benchmark):
            keep = None if named else request.filter
            ready = filled(benchmark, sources)
            launch = toolchain.under(ready.launch)
            chosen.append(ready.changed(launch=launch, keep=keep, through_adapter=on_sycl))
    return Plan(benchmarks=tuple(chosen))


def _builtin_part(request: Request, variant: Variant, progress: Progress) -> Plan:
    from steadybench.plan.builtin import builtin_plan

    preset = request.preset if request.preset in _BUILTIN_PRESETS else None
    return builtin_plan(replace(request, preset=preset), variant, progress)


def _joined(parts: list[Plan], request: Request, variant: Variant, unchosen: list[str]) -> Plan:
    benchmarks = [benchmark for part in parts for benchmark in part.benchmarks]
    keys: set[tuple[str, str]] = set()
    for benchmark in benchmarks:
        if benchmark.key in keys:
            raise InputError(f"{benchmark.suite} has two benchmarks named {benchmark.name!r}")
        keys.add(benchmark.key)
    running = {suite for suite, _ in keys}
    last = parts[-1]  # only the built-in suite knows its devices before the proof
    extra = (BUILTIN_SUITE,) if request.suites and request.backends else ()
    selection = Selection(
        filter=request.filter,
        preset=request.preset or last.selection.preset,
        suites=tuple(dict.fromkeys(request.suites + extra)),
        backends=last.selection.backends,
        left_out=tuple(key for part in parts for key in part.selection.left_out),
        left_out_suites=tuple(name for name in unchosen if name not in running),
    )
    notes = tuple(note for part in parts for note in part.notes)
    return replace(
        last, benchmarks=tuple(benchmarks), variant=variant, selection=selection, notes=notes
    )


def _why_nothing(request: Request, plan: Plan) -> str:
    cause = f"no benchmark matches --filter {request.filter!r}" if request.filter else None
    if plan.selection.left_out and not cause:
        cause = f"no case is left for adapter {plan.variant.adapter} and this device"
    return "\n  ".join([cause or "there is nothing to run", *plan.notes])
