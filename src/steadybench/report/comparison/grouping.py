"""Rows and results in groups, which keep the order in which they first occur."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from steadybench.model.comparison import Row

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
