"""Several measurements of one result, made into the one result that is stored and judged."""

import math
from collections.abc import Sequence
from operator import truediv

from msgspec import structs

from steadybench.judge.reference import reference_of
from steadybench.model.metrics import median
from steadybench.model.notes.judging import Judging
from steadybench.model.result import Result
from steadybench.model.units import conversion


def combined(results: Sequence[Result]) -> Result:
    """With the launches of all, and the median of their values. If one gave no value, it failed.

    Each measurement has one vote, however many launches it took: those of one spell agree.
    """
    first = results[0]
    if len(results) == 1:  # also a skip, or a failure of its own
        return first
    for result in results:
        if result.value is None or conversion(result.unit, first.unit) is None:
            why = result.reason or Judging.OTHER_UNIT(old=result.unit, new=first.unit)
            ending = {"exit_code": result.exit_code, "output": result.output}
            reason = Judging.FAILED_AGAIN(why=why)
            return structs.replace(first, status="failed", value=None, reason=reason, **ending)
    # Beside a reference only ratios count, so a measurement that lacks one says nothing.
    usable = [one for one in results if first.reference_line in ("", one.reference_line)]
    notes = dict.fromkeys(note for result in results for note in result.notes)
    merged = _median_of(usable) if len(usable) > 1 else first
    return structs.replace(merged, notes=tuple(notes), seconds=sum(r.seconds for r in results))


def _median_of(results: Sequence[Result]) -> Result:
    first, factors = results[0], [conversion(one.unit, results[0].unit) or 1.0 for one in results]
    samples = [
        s * factor for one, factor in zip(results, factors, strict=True) for s in one.samples
    ]
    references = [reference_of(*both) or 0.0 for both in zip(results, factors, strict=True)]
    values = [(one.value or 0.0) * factor for one, factor in zip(results, factors, strict=True)]
    if all(references) and all(values):
        # The stored value stays the median as measured, and its ratio becomes the median ratio.
        reference = median(values) / median(list(map(truediv, values, references)))
        factors = [f * reference / own for f, own in zip(factors, references, strict=True)]
        errors = [one.reference_error for one in results if one.reference_error is not None]
        first = structs.replace(
            first,
            reference_value=reference * first.reference_scale,
            reference_error=median(errors) / math.sqrt(len(errors)) if errors else None,
        )
    scaled = list(zip(results, factors, strict=True))
    values = [(one.value or 0.0) * factor for one, factor in scaled]
    means = [one.mean * factor for one, factor in scaled if one.mean is not None]
    typical = results[values.index(sorted(values)[len(values) // 2])]
    return structs.replace(
        first,
        value=median(values),
        samples=tuple(samples),
        measurements=tuple(values),
        mean=median(means) if means else None,
        mean_measurements=tuple(means),
        settled=typical.settled,
        gpu=typical.gpu,
    )
