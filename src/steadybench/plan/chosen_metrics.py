"""`--metric`: other metrics in place of a benchmark's own."""

from collections.abc import Sequence

from msgspec import structs

from steadybench.formats.checks import metrics_problem, slice_problem
from steadybench.formats.registry import format_named
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import InputError
from steadybench.model.metrics import MEASURED_APART, statistic


def with_metrics(benchmark: Benchmark, chosen: Sequence[str]) -> Benchmark:
    """Those that it has anyway keep their labels, and so their histories and the limit."""
    how = benchmark.interpretation
    traits = format_named(how.format)
    usual = how.metric or next(iter((*traits.usual, *traits.metrics)), "median")
    first, *others = sorted(chosen, key=usual.__ne__)
    changed = benchmark.changed(metrics=(first, *others))
    if first != usual and set(chosen) & set(how.metrics):
        changed = benchmark.changed(metrics=(usual, *chosen), skips_first=True)
    elif first != usual:
        info = structs.replace(benchmark.info, range_min=None, range_max=None)
        changed = changed.changed(is_metric_unusual=True, limit=None, info=info)
        if not statistic(first) or usual in MEASURED_APART:  # so these describe another figure
            changed = changed.changed(scale=1.0, unit=None, lower_is_better=None)
    problem = metrics_problem(how.format, chosen)
    if problem := problem or (slice_problem(changed) if benchmark.launch.slice else None):
        raise InputError(f"--metric: {benchmark.name}: {problem}")
    return changed
