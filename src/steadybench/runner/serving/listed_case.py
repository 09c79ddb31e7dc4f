"""A case, as a serving program lists it."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct, structs

from steadybench.formats.identity import numbered, subject
from steadybench.model.benchmark import Parameters

_MOST_IMPLEMENTATIONS = 32


class ListedCase(Struct, frozen=True):
    label: str = ""  # without one, it is labelled by its sweep and its parameters
    unit: str = ""
    lower_is_better: bool | None = None
    parameters: Parameters = {}
    sweep: str = ""
    takes: tuple[str, ...] = ()  # the words that a request for it may end with
    former_labels: tuple[str, ...] = ()
    warm_up: Annotated[float, Meta(ge=0)] = 0.0  # seconds that its long run needs, if it is `brief`
    once: bool = False  # a process has one value for it, such as its peak of memory
    implementations: tuple[str, ...] = ()  # which share its set-up; the first is their base
    error: str = ""  # why it is sure to fail, as a file that cannot be imported is

    def __post_init__(self) -> None:
        if not (self.label or self.sweep):
            raise ValueError("a case needs a `label`")
        names = self.implementations
        if names and not 2 <= len({*filter(None, names)}) == len(names) <= _MOST_IMPLEMENTATIONS:
            raise ValueError(
                f"`implementations` needs 2 to {_MOST_IMPLEMENTATIONS} different names"
            )

    @property
    def names(self) -> tuple[str, ...]:
        return self.label, *self.former_labels


def labelled_cases(cases: Sequence[ListedCase]) -> list[ListedCase]:
    """By the rule of the formats, so that a case has the label that `import` gives it."""
    made = iter(numbered(subject(one.sweep, one.parameters) for one in cases if not one.label))

    def labelled(case: ListedCase) -> ListedCase:
        reading = next(made)
        return structs.replace(case, label=reading.label, parameters=reading.parameters)

    return [case if case.label else labelled(case) for case in cases]
