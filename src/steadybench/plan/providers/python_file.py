"""A Python file of `@bench.case` functions, served by each side's own interpreter."""

from collections.abc import Sequence
from pathlib import Path

from steadybench.model.benchmark import Benchmark, Interpretation, Launch
from steadybench.model.plan import Plan
from steadybench.model.run import Selection
from steadybench.model.selection import selects
from steadybench.plan.context import Context
from steadybench.plan.labels import served_labels


def suites(context: Context) -> list[str]:
    return [file.name] if (file := context.request.file) else []


def chosen(context: Context) -> list[str]:
    return suites(context)


def provide(context: Context, suites: Sequence[str]) -> Plan:
    request = context.request
    if request.file is None:
        files = tuple(name for name in request.expected_suites if name.endswith(".py"))
        return Plan(benchmarks=(), selection=Selection(left_out_suites=files))
    from steadybench.bench.launch import command

    launch = Launch(command=command(context.values["python"], request.file), cwd=str(Path.cwd()))
    whole = Benchmark(
        suite=request.file.name,
        name=request.file.name,
        launch=context.applied(launch, moved=True),
        interpretation=Interpretation(
            format="serve", metrics=context.config.metrics, keep=request.filter
        ),
    )
    # The filter chooses among cases, even where it also matches the file's name.
    if request.listing:
        cases = (
            whole.changed(name=label) for label in served_labels(whole, context) or [whole.name]
        )
        return Plan(benchmarks=tuple(one for one in cases if selects(request.filter, one)))
    left_out = (whole.key,) if request.filter and selects(request.filter, whole) else ()
    return Plan(benchmarks=(whole,), selection=Selection(left_out=left_out))
