"""A reading as a result: its benchmark's label, unit, scale and direction, for every format."""

import math
import re
from typing import Any

from msgspec import structs

from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Reading
from steadybench.model import metrics, units
from steadybench.model.amounts import DEVICE_METRICS
from steadybench.model.benchmark import Benchmark, Info, Interpretation
from steadybench.model.errors import FormatError
from steadybench.model.method_settings import METRIC
from steadybench.model.notes.measuring import Interpreting
from steadybench.model.result import Result, result_of

_FIELD = re.compile(r"\{([\w-]+)\}")
UNDECODED = "\ufffd"
_LONGEST_LABEL = 1000
_LONGEST_REASON = 1000
_MOST_SAMPLES = 1000
_SHARED = set(Reading.__struct_fields__) & set(Result.__struct_fields__) - {"suite"}


def interpreted(benchmark: Benchmark, reading: Reading, source: str) -> Result:
    """`reading.metric` says which of the benchmark's metrics this is, if not the first."""
    how, criteria = benchmark.interpretation, benchmark.criteria
    signed = (benchmark.info.range_min or 0) < 0
    final = _final(reading, how, benchmark.name, source, signed=signed)
    thresholds = [one for one in (criteria.threshold, reading.threshold) if one is not None]
    limit = None
    if criteria.limit and final.value is not None and _is_first(reading, how):
        bound, unit = criteria.limit
        if (factor := units.conversion(unit or final.unit, final.unit)) is None:
            final = final.failed(Interpreting.LIMIT_UNIT(limit=unit, unit=final.unit))
        else:
            limit = _scaled(bound, factor)
    former = (_label(label, reading, how, benchmark.name) for label in criteria.former_labels)
    outcome = _outcome(final)
    outcome.update(
        limit=limit,
        threshold=max(thresholds, default=None),
        former_labels=(*former, *final.former_labels),
        parameters=benchmark.parameters | reading.parameters,
        sweep=_sweep(benchmark, reading),
    )
    if _is_first(reading, how) and (how.is_metric_unusual or how.metric in DEVICE_METRICS):
        outcome["settings"] = final.settings | {METRIC: how.metric}
    result = result_of(benchmark, **outcome)
    if not _is_first(reading, how):
        result = structs.replace(result, info=_of_metric(result, how, reading.metric))
    return structs.replace(result, suite=reading.suite) if reading.suite else result


def imported(how: Interpretation, reading: Reading, suite: str, name: str, source: str) -> Result:
    """The same for a reading that no benchmark gave. `name` labels one that has no label."""
    sweep = reading.sweep and metrics.labelled(reading.sweep, how.metrics, _metric(reading, how))
    final = structs.replace(_final(reading, how, name, source), sweep=sweep)
    return Result(suite=reading.suite or suite, **_outcome(final))


def _outcome(reading: Reading) -> dict[str, Any]:
    return {name: getattr(reading, name) for name in _SHARED}


def _final(
    reading: Reading, how: Interpretation, name: str, source: str, *, signed: bool = False
) -> Reading:
    template = how.label or "{label}"
    whole = reading.label is None and reading.status != "ok" and "{" in template
    label = name if whole else _label(template, reading, how, name)
    if len(label) > _LONGEST_LABEL:
        raise FormatError(
            f"{source}: the label {quoted(label)} is over {_LONGEST_LABEL} characters long"
        )
    older = (structs.replace(reading, label=former) for former in reading.former_labels)
    former_labels = [_label(template, one, how, name) for one in older]
    if UNDECODED in label + reading.unit:
        text = quoted(f"{label} {reading.unit}")
        reading = structs.replace(reading.failed(Interpreting.NOT_UTF8(text=text)), unit="")
    how = _for_metric(how, reading)
    unit = reading.unit or how.unit or ""
    if not signed and (value := _impossible(reading, unit)) is not None:
        reading = reading.failed(Interpreting.IMPOSSIBLE(value=f"{value:g} {unit}"))
    reading = _in_unit(reading, how)
    directions = how.lower_is_better, reading.lower_is_better, units.lower_is_better(reading.unit)
    said = [direction for direction in directions if direction is not None]
    assumed = not said and reading.status == "ok"
    return structs.replace(
        reading,
        label=label,
        former_labels=tuple(former for former in former_labels if former != label),
        unit=reading.unit or how.unit or "",
        lower_is_better=not said or said[0],
        samples=reading.samples or (() if reading.value is None else (reading.value,)),
        reason=reading.reason and reading.reason[:_LONGEST_REASON],
        notes=(*reading.notes, Interpreting.DIRECTION_ASSUMED()) if assumed else reading.notes,
    )


def _impossible(reading: Reading, unit: str) -> float | None:
    """A single timing may be rounded to zero, but none is negative."""
    value = min(reading.samples, default=0.0)
    value = value if value < 0 else reading.value or 0.0
    is_excused = reading.value is None or (reading.may_be_zero and value == 0)
    return value if not is_excused and units.cannot_be(value, unit) else None


def _metric(reading: Reading, how: Interpretation) -> str:
    return reading.metric or how.metric or ""


def _is_first(reading: Reading, how: Interpretation) -> bool:
    return not how.metrics or _metric(reading, how) == how.metric


def _label(template: str, reading: Reading, how: Interpretation, name: str) -> str:
    fields = {key: str(value) for key, value in reading.parameters.items()}
    fields |= reading.fields | {"label": reading.label or name}
    label = _FIELD.sub(lambda match: fields.get(match[1], match[0]), template)
    return metrics.labelled(label, how.metrics, _metric(reading, how))


def _sweep(benchmark: Benchmark, reading: Reading) -> str:
    """Each result that the benchmarks of a matrix print has a sweep of its own."""
    how = benchmark.interpretation
    printed = reading.sweep or (benchmark.sweep and how.case is None and reading.label) or ""
    sweep = f"{benchmark.sweep} {printed}".strip()
    return sweep and metrics.labelled(sweep, how.metrics, _metric(reading, how))


def _of_metric(result: Result, how: Interpretation, metric: str) -> Info:
    """Charts must not draw two metrics as one, or on each other's axis."""
    group, shown = result.info.group, result.info.display_name
    return structs.replace(
        result.info,
        group=group and metrics.labelled(group, how.metrics, metric),
        display_name=shown and metrics.labelled(shown, how.metrics, metric),
        range_min=None,
        range_max=None,
    )


def _for_metric(how: Interpretation, reading: Reading) -> Interpretation:
    """Scale and direction describe the first metric, and so the statistics of its samples."""
    if _is_first(reading, how) or (
        metrics.statistic(reading.metric) and how.metric not in metrics.MEASURED_APART
    ):
        return how
    if not reading.unit:  # then nothing else tells its direction
        return structs.replace(how, scale=1.0, unit=None)
    return structs.replace(how, scale=1.0, lower_is_better=None)


def _scaled(number: float, factor: float) -> float:
    # 15 digits, so that 0.694357 s is 694.357 ms and not 694.3570000000001.
    return number if factor == 1 else float(f"{number * factor:.15g}")


def _in_unit(reading: Reading, how: Interpretation) -> Reading:
    """In the benchmark's unit. A printed unit that does not convert into it stays."""
    if reading.value is None:
        return reading
    unit, factor = how.unit or reading.unit, how.scale
    if factor == 1 and reading.unit:
        conversion = units.conversion(reading.unit, unit)
        unit, factor = (reading.unit, 1.0) if conversion is None else (unit, conversion)
    kept = reading.samples[:: len(reading.samples) // (_MOST_SAMPLES + 1) + 1]
    value, *samples = (_scaled(number, factor) for number in (reading.value, *kept))
    mean = reading.mean and _scaled(reading.mean, factor)
    if not all(map(math.isfinite, (value, mean or 0.0, *samples))):
        return structs.replace(reading.failed(Interpreting.TOO_LARGE()), unit=unit)
    stddev = abs(_scaled(reading.stddev or 0.0, factor))
    return structs.replace(
        reading,
        value=value,
        unit=unit,
        samples=tuple(samples),
        mean=mean,
        stddev=stddev if 0 < stddev < math.inf else None,
    )
