"""What a format's traits mean for a benchmark's settings."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from steadybench.formats.registry import FORMATS, READERS, format_named
from steadybench.model import metrics, units
from steadybench.model.amounts import DEVICE_MEMORY, DEVICE_METRICS
from steadybench.model.benchmark import Benchmark, Interpretation
from steadybench.model.errors import nearest

_SPECIAL_KEYS = ("pattern", "last_match", "max_drift", "columns")
LONGEST_NAMES = 15_000  # characters in all; C++'s regex library refuses far longer expressions


class Misfit(NamedTuple):
    key: str  # of the config file
    message: str


def misfit(how: Interpretation, given: Collection[str]) -> Misfit | None:
    """The first of the `given` keys that the format cannot obey, or one that it needs."""
    name, traits = how.format, format_named(how.format)
    for key in traits.needs:
        if key not in given:
            article = "" if key.endswith("s") else "a "
            return Misfit("format", f'format = "{name}" needs {article}{key}')
    for key in _SPECIAL_KEYS:
        if key in given and key not in traits.keys:
            owners = " or ".join(f'"{owner}"' for owner in formats_with(key))
            return Misfit(key, f'{key} needs format = {owners}; the format here is "{name}"')
    if problem := traits.problem(how):
        return Misfit(traits.keys[0], problem)
    if how.output and name not in READERS:
        return Misfit("output", f'format = "{name}" reads no output file')
    timed = traits.unit and how.metric not in metrics.MEASURED_APART
    if timed and how.unit and units.conversion(traits.unit or "", how.unit) is None:
        return Misfit("unit", f'format = "{name}" measures time, not {how.unit!r}')
    return None


def formats_with(key: str) -> list[str]:
    return [name for name in FORMATS if key in format_named(name).keys]


def metrics_problem(name: str, chosen: Sequence[str], *, launched: bool = True) -> str | None:
    """Why the format cannot give these metrics. Any launch has those that are measured apart."""
    traits = format_named(name)
    for index, metric in enumerate(chosen):
        if metric in chosen[:index]:
            return f"the metric {metric!r} is named twice"
        if traits.times_itself and DEVICE_METRICS.get(metric, DEVICE_MEMORY) != DEVICE_MEMORY:
            return (
                f"a program of the format {name!r} repeats its work for a time, "
                f"so {metric!r} would not follow its speed"
            )
        if metric in metrics.MEASURED_APART:
            known = launched or metric in traits.metrics
        elif traits.has_samples:
            known = traits.reads(metric) or bool(metrics.statistic(metric))
        else:  # a value is the median of its launches, which is its name if it has no other
            known = traits.reads(metric) or (launched and metric == "median" and not traits.metrics)
        if not known:
            names = (*traits.metrics, *(metrics.NAMES if traits.has_samples else ()))
            listed = ", ".join(dict.fromkeys(names))
            choices = f"has the metrics {listed}" if names else "has one metric"
            hint = nearest(metric, metrics.MEASURED_APART) if launched else ""
            return f"the format {name!r} {choices}; {metric!r} cannot be chosen{hint}"
    return None


def prints_labels(benchmark: Benchmark) -> bool:
    """Whether its results are labelled by the program, so that they are unknown until it runs."""
    how = benchmark.interpretation
    return format_named(how.format).prints_labels(how) and how.label != benchmark.name


def with_only_cases(benchmark: Benchmark, names: Sequence[str]) -> Benchmark:
    """For a format that has `case_flags`."""
    flags = format_named(benchmark.interpretation.format).case_flags
    assert flags
    return benchmark.changed(command=flags.only(benchmark.launch.command, names))


def slice_problem(benchmark: Benchmark) -> str | None:
    name = benchmark.interpretation.format
    traits = format_named(name)
    if traits.not_sliced:
        why = f'format = "{name}" {traits.not_sliced}'
    elif not traits.separate and prints_labels(benchmark):
        why = "with several results from one process, the two sides drift apart"
    elif tails := [m for m in benchmark.interpretation.metrics if metrics.sees_stalls(m)]:
        why = f"the {tails[0]} would count the time that the program is frozen"
    else:
        return None
    return f"slice cannot be used here: {why}"
