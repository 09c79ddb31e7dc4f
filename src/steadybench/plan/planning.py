"""The one way from settings to a `Plan`: build the sources, ask the providers, prove."""

import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from steadybench.git.commits import commit_at
from steadybench.model.errors import InputError, nearest
from steadybench.model.plan import Plan, Request, Variant
from steadybench.model.progress import Progress
from steadybench.model.run import Selection
from steadybench.plan import without_gpu
from steadybench.plan.chosen_metrics import with_metrics
from steadybench.plan.context import Context
from steadybench.plan.existing_suites import advice_for
from steadybench.plan.proof import prove
from steadybench.plan.providers import PRESET_NAMES, PROVIDERS, builtin, upstream
from steadybench.runner.process.launcher import Launcher
from steadybench.suites.config import Config
from steadybench.suites.entries import texts_of
from steadybench.suites.matrix import names_in, substitute


def plans_for(
    config: Config, request: Request, variants: Sequence[Variant], progress: Progress
) -> list[Plan]:
    """A plan for each variant. With `request.listing`, nothing is built or proved."""
    if len({one.python for one in variants}) > 1 and not any(one.ref for one in variants):
        request = structs.replace(request, compares_pythons=True)
    with Launcher() as launcher:
        return [_plan(Context(config, request, one, launcher, progress)) for one in variants]


def _plan(context: Context) -> Plan:
    context = _spelled_right(context)
    if context.request.listing:
        return _provided(_with_variant_resolved(context))
    asked = context.variant
    context = _with_variant_resolved(_with_sources_built(context))
    without_gpu.require_a_driver(context)
    plan = without_gpu.marked(prove(_provided(context), context), context)
    builds = [
        word for one in context.config.sources.values() for each in one.build for word in each
    ]
    plan = structs.replace(
        plan,
        checkouts=tuple(one.path for one in context.checkouts.values()),
        asked_python=asked.python,
        builds_with_python=bool({"python", "python3"} & {*builds}) or "python" in names_in(builds),
        unused_vars=_unused_vars(asked, plan, context.config, builds),
    )
    _check_that_it_applies(plan, context)
    built = next(iter(context.checkouts.values()), None)
    return structs.replace(plan, commit=built.commit if built else commit_at(context.home))


def _unused_vars(
    variant: Variant, plan: Plan, config: Config, builds: Sequence[str]
) -> tuple[str, ...]:
    """The config file uses each somewhere, but perhaps not in what was chosen to run."""
    if not variant.vars:
        return ()
    keys = {one.key for one in plan.benchmarks}
    chosen = [one for one in config.benchmarks if one.key in keys]
    texts = [
        text for one in chosen for text in (*texts_of(one.launch), one.interpretation.output or "")
    ]
    settings = repr((structs.replace(variant, vars={}), config.suites))
    return tuple(sorted(variant.vars.keys() - names_in([*builds, *texts, settings])))


def _spelled_right(context: Context) -> Context:
    request = context.request
    known = [name for provider in PROVIDERS for name in provider.suites(context)]
    suites = tuple(dict.fromkeys(_one_of("suite", name, known) for name in request.suites))
    preset = request.preset and _one_of("preset", request.preset, PRESET_NAMES)
    return replace(context, request=structs.replace(request, suites=suites, preset=preset))


def _one_of(kind: str, given: str, names: Iterable[str]) -> str:
    known = list(dict.fromkeys(names))
    for name in sorted(known, key=given.__ne__):
        if name.casefold() == given.casefold():
            return name
    hint = nearest(given, known) or f"; there are {', '.join(known[:20])}"
    raise InputError(f"unknown {kind} {given!r}{hint}")


def _with_sources_built(context: Context) -> Context:
    if not context.config.sources and context.variant.ref is None:
        return context
    from steadybench.plan.sources import checkouts_for

    # A build may run the side's interpreter, unless that is a product of the build.
    if (python := context.variant.python) and not names_in([python]):
        variant = structs.replace(context.variant, python=_interpreter(python, context))
        context = replace(context, variant=variant)
    checkouts = checkouts_for(context)
    return replace(context, checkouts=checkouts)


def _with_variant_resolved(context: Context) -> Context:
    """Its paths are then absolute, with the sources' checkouts filled in."""

    def path(given: Path | None) -> Path | None:
        return given and Path(substitute(str(given), context.values)).absolute()

    given = upstream.with_default_adapter(context)
    variant = structs.replace(
        given,
        env={name: substitute(text, context.values) for name, text in given.env.items()},
        adapter=given.adapter and given.adapter.lower(),
        sycl=path(given.sycl),
        driver=path(given.driver),
        workdir=path(given.workdir),
        python=given.python and _interpreter(substitute(given.python, context.values), context),
    )
    return replace(context, variant=variant)


def _interpreter(given: str, context: Context) -> str:
    """Links are not followed, since a virtual environment's interpreter is one."""
    found = shutil.which(Path(given, "bin/python") if Path(given).is_dir() else given)
    if found is None and not context.request.listing:
        raise InputError(f"{given} is neither a Python interpreter nor a virtual environment")
    return str(Path(found).absolute()) if found else given


def _provided(context: Context) -> Plan:
    chosen = {provider: provider.chosen(context) for provider in PROVIDERS}
    if not any(chosen.values()):
        chosen[builtin] = builtin.suites(context)
        if path := context.config.path:
            context.progress.say(f"{path} has no [[benchmark]], so the built-in suite runs")
        elif not context.request.suites and (advice := advice_for(Path.cwd())):
            context.progress.say(f"The built-in suite runs, but {advice}")
    parts = [provider.provide(context, suites) for provider, suites in chosen.items()]
    plan = _joined(parts, [name for suites in chosen.values() for name in suites], context)
    if not plan.benchmarks:
        raise InputError(_why_nothing(plan))
    if chosen_metrics := context.request.metrics:
        benchmarks = tuple(with_metrics(one, chosen_metrics) for one in plan.benchmarks)
        return structs.replace(plan, benchmarks=benchmarks)
    return plan


def launches_name(plan: Plan, path: str | Path) -> bool:
    """Whether any benchmark has it in its command, its folder or its variables."""
    launches = [one.launch for one in plan.benchmarks]
    folders = (folder for one in launches for each in one.prepend.values() for folder in each)
    texts = [*folders, *(text for one in launches for text in texts_of(one))]
    return any(str(path) in text for text in texts)


def _check_that_it_applies(plan: Plan, context: Context) -> None:
    """A side whose interpreter or checkout nothing uses would pass for unchanged."""
    variant = context.variant
    if not (variant.python or variant.ref):
        return
    if variant.python and not launches_name(plan, variant.python) and not plan.builds_with_python:
        raise InputError(
            f"nothing would run {variant.python}: give a FILE.py, --pytest or --asv, "
            "or write {python} in a command"
        )
    if variant.ref and not any(launches_name(plan, path) for path in plan.checkouts):
        name = next(iter(context.checkouts), "NAME")
        context.progress.warn(
            f"no benchmark runs from the checkout of {variant.ref}; "
            f"write {{{name}}} in its command, cwd or variables"
        )


def _joined(parts: Sequence[Plan], suites: Sequence[str], context: Context) -> Plan:
    benchmarks = tuple(benchmark for part in parts for benchmark in part.benchmarks)
    for (suite, name), times in Counter(one.key for one in benchmarks).most_common(1):
        if times > 1:
            raise InputError(f"{suite} has two benchmarks named {name!r}")
    request, running = context.request, {benchmark.suite for benchmark in benchmarks}
    selections = [part.selection for part in parts]
    selection = Selection(
        filter=request.filter,
        metrics=request.metrics,
        preset=request.preset or next((own.preset for own in selections if own.preset), None),
        suites=tuple(
            dict.fromkeys([*request.suites, *suites] if request.suites or request.file else ())
        ),
        backends=tuple(name for own in selections for name in own.backends),
        left_out=tuple(key for own in selections for key in own.left_out),
        left_out_suites=tuple(
            sorted({name for own in selections for name in own.left_out_suites} - running)
        ),
    )
    return Plan(
        benchmarks=benchmarks,
        variant=context.variant,
        selection=selection,
        driver=", ".join(part.driver for part in parts if part.driver),
        devices=tuple(device for part in parts for device in part.devices),
        evidence={kind: fact for part in parts for kind, fact in part.evidence.items()},
        notes=tuple(note for part in parts for note in part.notes),
        usual_seconds=next(
            (part.usual_seconds for part in parts if part.benchmarks == benchmarks), None
        ),
    )


def _why_nothing(plan: Plan) -> str:
    cause = "there is nothing to run"
    if plan.selection.filter:
        cause = f"no benchmark matches --filter {plan.selection.filter!r}"
    elif plan.selection.left_out:
        cause = f"no case is left for adapter {plan.variant.adapter} and this device"
    return "\n  ".join([cause, *plan.notes])
