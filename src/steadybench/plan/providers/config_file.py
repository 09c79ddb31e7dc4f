"""The config file's [[benchmark]] tables."""

from collections.abc import Sequence

from steadybench.model.benchmark import Benchmark
from steadybench.model.plan import Plan
from steadybench.model.selection import selects
from steadybench.plan.context import Context
from steadybench.suites.entries import prints_labels
from steadybench.suites.matrix import substitute
from steadybench.suites.targets import adapter_claimed_by


def suites(context: Context) -> list[str]:
    return list(dict.fromkeys(benchmark.suite for benchmark in context.config.benchmarks))


def chosen(context: Context) -> list[str]:
    asked = context.request.suites
    return [name for name in suites(context) if name in asked or not asked]


def provide(context: Context, suites: Sequence[str]) -> Plan:
    """A benchmark whose name the filter passes over may still print a label that it matches."""
    pattern, wanted = context.request.filter, set(suites)
    benchmarks = (
        _ready(benchmark, context, keep=None if named else pattern)
        for benchmark in context.config.benchmarks
        if benchmark.suite in wanted
        if (named := selects(pattern, benchmark)) or prints_labels(benchmark)
    )
    return Plan(benchmarks=tuple(benchmarks))


def _ready(benchmark: Benchmark, context: Context, keep: str | None) -> Benchmark:
    variant, output = context.variant, benchmark.interpretation.output
    claimed = adapter_claimed_by(context.request.save_name)
    return benchmark.changed(
        launch=context.applied(benchmark.launch),
        output=output and substitute(output, context.values),
        keep=keep,
        through_adapter=bool(variant.sycl or variant.adapter or claimed),
    )
