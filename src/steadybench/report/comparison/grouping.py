"""Rows and results in groups, which keep the order in which they first occur."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from steadybench.model.benchmark import Parameters
from steadybench.model.comparison import Row
from steadybench.model.sweeps import number_in

K = TypeVar("K")
V = TypeVar("V")


def group_by(entries: Iterable[V], key: Callable[[V], K]) -> dict[K, list[V]]:
    groups: dict[K, list[V]] = {}
    for entry in entries:
        groups.setdefault(key(entry), []).append(entry)
    return groups


def by_baseline(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return group_by(rows, lambda row: row.baseline)


def by_side(rows: Iterable[Row]) -> dict[str | None, list[Row]]:
    return group_by(rows, lambda row: row.variant)


def numeric_axis(all_parameters: Iterable[Parameters]) -> str:
    """The numeric parameter with the most values."""
    values: dict[str, set[float | None]] = {}
    for parameters in all_parameters:
        for name, value in parameters.items():
            values.setdefault(name, set()).add(number_in(value))
    numeric = [name for name, numbers in values.items() if None not in numbers]
    return max(numeric, key=lambda name: len(values[name]), default="")


def worded(parameters: Parameters, without: str = "") -> str:
    """As "n=256, dtype=half"."""
    return ", ".join(f"{name}={value}" for name, value in parameters.items() if name != without)
