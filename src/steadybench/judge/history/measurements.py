"""Several measurements of one result, made into the one result that is stored and judged."""

import math
from collections.abc import Sequence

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
    first, *_ = results
    if len(results) == 1:
        return first
    factors = [conversion(result.unit, first.unit) or math.nan for result in results]
    scaled = list(zip(results, factors, strict=True))
    samples = [s * factor for result, factor in scaled if factor > 0 for s in result.samples]
    merged = structs.replace(first, samples=tuple(samples), seconds=sum(r.seconds for r in results))
    for result, factor in scaled:
        if result.value is None or math.isnan(factor):
            why = result.reason or Judging.OTHER_UNIT(old=result.unit, new=first.unit)
            ending = {"exit_code": result.exit_code, "output": result.output}
            reason = Judging.FAILED_AGAIN(why=why)
            return structs.replace(merged, status="failed", value=None, reason=reason, **ending)
    values = [(result.value or 0.0) * factor for result, factor in scaled]
    means = [result.mean * factor for result, factor in scaled if result.mean is not None]
    references = [reference_of(result, factor) for result, factor in scaled]
    if all(references) and all(values):
        # Each is put as it would have been on one machine: that on which the median is as measured.
        ratios = [value / (own or 1.0) for value, own in zip(values, references, strict=True)]
        reference = median(values) / median(ratios)
        speeds = [reference / (own or 1.0) for own in references]
        values, means = (
            [v * s for v, s in zip(own, speeds, strict=False)] for own in (values, means)
        )
        errors = [r.reference_error for r in results if r.reference_error is not None]
        merged = structs.replace(
            merged,
            reference_value=reference * first.reference_scale,
            reference_error=median(errors) / math.sqrt(len(errors)) if errors else None,
        )
    typical = min(zip(values, results, strict=True), key=lambda v: abs(v[0] - median(values)))[1]
    return structs.replace(
        merged,
        value=median(values),
        measurements=tuple(values),
        mean=median(means) if means else None,
        mean_measurements=tuple(means),
        settled=typical.settled,
        gpu=typical.gpu,
    )
