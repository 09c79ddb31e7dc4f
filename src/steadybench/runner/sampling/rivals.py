"""A case's implementations in a run: each one's samples beside those of the first."""

from collections.abc import Iterable

from msgspec import structs

from steadybench.model.implementation import Implementation
from steadybench.model.result import Result
from steadybench.runner.context import BASE
from steadybench.runner.sampling.agreement import Agreement, agreement_in_turn
from steadybench.runner.sampling.paired_samples import PairedSamples


class Rivals:
    def __init__(self, samples: Iterable[PairedSamples]) -> None:
        """`samples` is a view, which grows as they are measured."""
        self._samples = samples

    def of_case(self, samples: PairedSamples) -> list[PairedSamples]:
        """With itself. Empty unless it is an implementation."""
        if not (own := _implementation(samples)):
            return []
        named = ((one, _implementation(one)) for one in self._samples)
        return [one for one, other in named if other and other.case == own.case]

    def first_of(self, samples: PairedSamples) -> PairedSamples | None:
        """None for the first itself."""
        named = ((one, _implementation(one)) for one in self.of_case(samples))
        firsts = (one for one, other in named if other and other.is_first)
        return next((one for one in firsts if one is not samples), None)

    def agreement(self, samples: PairedSamples) -> Agreement:
        first = self.first_of(samples)
        if not (first and first.has_value(BASE) and samples.has_value(BASE)) or samples.had_no_gpu:
            return Agreement()
        return agreement_in_turn(first.reports(BASE), samples.reports(BASE))

    def checked(self, samples: PairedSamples, result: Result) -> Result:
        """One whose answer is not the first's has failed."""
        result = self.agreement(samples).applied_to(result)
        return structs.replace(result, notes=tuple(dict.fromkeys(result.notes)))


def _implementation(samples: PairedSamples) -> Implementation | None:
    return samples.sides[BASE].implementation if BASE in samples.sides else None
