"""Results that differ only in their parameters, and the order in which they are read."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

from steadybench.model.benchmark import Parameters

_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?) ?(?:([kKMGT])(i?))?B?")


class Swept(Protocol):
    @property
    def suite(self) -> str: ...
    @property
    def sweep(self) -> str: ...
    @property
    def parameters(self) -> Parameters: ...


T = TypeVar("T", bound=Swept)


def number_in(value: object) -> float | None:
    """A parameter as a number, also where it was given as text such as "512" or "4KiB"."""
    if not (match := _NUMBER.fullmatch(str(value))):
        return None
    power = " KMGT".index((match[2] or " ").upper())
    return float(match[1]) * float((1024 if match[3] else 1000) ** power)


def in_sweep_order(members: Sequence[T]) -> list[T]:
    """By words in the order given, then by numbers in numeric order."""
    places: dict[str, dict[str, float | None]] = {}
    for member in members:
        for name, value in member.parameters.items():
            places.setdefault(name, {})[str(value)] = number_in(value)
    worded = [name for name, numbers in places.items() if None in numbers.values()]
    places |= {name: {text: n for n, text in enumerate(places[name])} for name in worded}
    names = sorted(places, key=lambda name: name not in worded)
    return sorted(
        members,
        key=lambda m: [places[name].get(str(m.parameters.get(name))) or 0 for name in names],
    )


def sweeps_in(entries: Iterable[T]) -> dict[str, list[T]]:
    """The members of each sweep that has several, in order, by its title.

    A program that is launched for each value may make a suite of each, so suites divide a sweep
    only where they repeat its parameters.
    """
    by_name: dict[str, list[T]] = {}
    for entry in entries:
        if entry.sweep and entry.parameters:
            by_name.setdefault(entry.sweep, []).append(entry)
    found: dict[str, list[T]] = {}
    for name, members in by_name.items():
        suites = Counter(text for text, _ in {(str(m.parameters), m.suite) for m in members})
        is_divided = max(suites.values()) > 1
        for member in members:
            found.setdefault(f"{member.suite}: {name}" if is_divided else name, []).append(member)
    return {
        title: in_sweep_order(members)
        for title, members in found.items()
        if len({str(member.parameters) for member in members}) > 1
    }


def with_sweeps_in_order(entries: Sequence[T]) -> list[T]:
    """All the entries. Each sweep's members fill the places that they had, but in order."""
    ordered = list(entries)
    places = {id(entry): place for place, entry in enumerate(entries)}
    for members in sweeps_in(entries).values():
        for place, member in zip(sorted(places[id(m)] for m in members), members, strict=True):
            ordered[place] = member
    return ordered
