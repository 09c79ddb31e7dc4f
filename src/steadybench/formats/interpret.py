"""A reading as a result: its benchmark's label, unit, scale and direction, for every format."""

import math
import re

from msgspec import structs

from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Reading, failure
from steadybench.model import units
from steadybench.model.benchmark import Benchmark, Interpretation
from steadybench.model.errors import FormatError
from steadybench.model.notes.reading import Interpreting
from steadybench.model.result import Result, result_of

_FIELD = re.compile(r"\{([\w-]+)\}")
UNDECODED = "\ufffd"
_LONGEST_LABEL = 1000
_LONGEST_REASON = 1000


def interpreted(benchmark: Benchmark, reading: Reading, source: str) -> Result:
    how = benchmark.interpretation
    fields = reading.fields | {"label": reading.label or benchmark.name}

    def filled(template: str) -> str:
        return _FIELD.sub(lambda match: fields.get(match[1], match[0]), template)

    whole = reading.label is None and reading.status != "ok" and "{" in (how.label or "")
    label = benchmark.name if whole else filled(how.label or "{label}")
    if len(label) > _LONGEST_LABEL:
        raise FormatError(
            f"{source}: the label {quoted(label)} is over {_LONGEST_LABEL} characters long"
        )
    if UNDECODED in label + reading.unit:
        reading = failure(label, Interpreting.NOT_UTF8(text=quoted(f"{label} {reading.unit}")))
    reading = _in_unit(reading, how)
    directions = how.lower_is_better, reading.lower_is_better
    said = [d for d in (*directions, units.lower_is_better(reading.unit)) if d is not None]
    notes = reading.notes
    if not said and reading.status == "ok":
        notes += (Interpreting.DIRECTION_ASSUMED(),)
    result = result_of(
        benchmark,
        label,
        status=reading.status,
        value=reading.value,
        unit=reading.unit or how.unit or "",
        lower_is_better=not said or said[0],
        samples=reading.samples or (() if reading.value is None else (reading.value,)),
        stddev=reading.stddev,
        mean=reading.mean,
        reason=reading.reason and reading.reason[:_LONGEST_REASON],
        notes=notes,
        former_labels=tuple(map(filled, benchmark.criteria.former_labels)),
    )
    return structs.replace(result, suite=reading.suite) if reading.suite else result


def _in_unit(reading: Reading, how: Interpretation) -> Reading:
    """In the benchmark's unit. A printed unit that does not convert into it stays."""
    if reading.value is None:
        return reading
    unit, factor = how.unit or reading.unit, how.scale
    if factor == 1 and reading.unit:
        conversion = units.conversion(reading.unit, unit)
        unit, factor = (reading.unit, 1.0) if conversion is None else (unit, conversion)

    def scaled(number: float) -> float:
        # 15 digits, so that 0.694357 s is 694.357 ms and not 694.3570000000001.
        return number if factor == 1 else float(f"{number * factor:.15g}")

    value, samples = scaled(reading.value), tuple(map(scaled, reading.samples))
    if not all(map(math.isfinite, (value, *samples))):
        return failure(reading.label, Interpreting.TOO_LARGE())
    stddev = abs(scaled(reading.stddev or 0.0))
    return structs.replace(
        reading,
        value=value,
        unit=unit,
        samples=samples,
        mean=reading.mean and scaled(reading.mean),
        stddev=stddev if 0 < stddev < math.inf else None,
    )
