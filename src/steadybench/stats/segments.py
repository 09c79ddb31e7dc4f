"""Series of any length, cut into the stretches between their steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from steadybench.model.metrics import median
from steadybench.stats.noise import ENOUGH_RUNS, noise_of
from steadybench.stats.steps import fit_steps
from steadybench.stats.table import Floats, last, relative, table_of

# Steps are sought in windows, which keeps time linear, lets noise change over the months, and
# leaves old steps where they are as history grows. A step in a window's margin waits for the next.
_WINDOW, _MARGIN = 96, 16
# Series that are fitted together. More would only take more memory.
_BATCH = 512

_Fitter = Callable[[Sequence[Floats], Floats], list[list[int]]]


class Segment(NamedTuple):
    """`level` and `noise` are in the unit of the series."""

    start: int
    stop: int
    level: float
    noise: float

    @property
    def band(self) -> tuple[float, float, float]:
        """The level, and the range that holds about 95% of the values around it."""
        return self.level, self.level - 2 * self.noise, self.level + 2 * self.noise


class Windows:
    """The steps found in windows of values, by their content, so that none is fitted twice."""

    def __init__(self, earlier: Mapping[bytes, list[int]] | None = None) -> None:
        self.used: dict[bytes, list[int]] = {}
        self._earlier = earlier or {}

    def steps(self, windows: Sequence[Floats], floor_shares: Floats) -> list[list[int]]:
        keys = [
            blake2b(window.tobytes() + share.tobytes(), digest_size=12).digest()
            for window, share in zip(windows, floor_shares, strict=True)
        ]
        self.used |= {key: self._earlier[key] for key in keys if key in self._earlier}
        if new := [at for at, key in enumerate(keys) if key not in self.used]:
            fitted = _steps_in([windows[at] for at in new], floor_shares[new])
            self.used.update(zip((keys[at] for at in new), fitted, strict=True))
        return [self.used[key] for key in keys]


def _steps_in(windows: Sequence[Floats], floor_shares: Floats) -> list[list[int]]:
    lengths = np.array([len(window) for window in windows])
    table = np.full((len(windows), lengths.max()), np.nan)
    table[last(table, lengths)] = np.concatenate(windows)
    rows, columns = np.nonzero(fit_steps(relative(table)[0], floor_shares).begins)
    steps: list[list[int]] = [[] for _ in windows]
    places = columns + lengths[rows] - table.shape[1]
    for row, place in zip(rows.tolist(), places.tolist(), strict=True):
        steps[row].append(place)
    return steps


def segments_of(
    series: Sequence[Sequence[float]],
    borders: Sequence[Sequence[int]] | None = None,
    windows: Windows | None = None,
    floor_shares: Sequence[float] | None = None,
) -> list[list[Segment]]:
    """The stretches of each series. Its `borders` are the places where its noise may change."""
    borders, fit = borders or [()] * len(series), windows.steps if windows else _steps_in
    batches = (slice(at, at + _BATCH) for at in range(0, len(series), _BATCH))
    shares = np.array(floor_shares or [1.0] * len(series))
    return [
        parts
        for batch in batches
        for parts in _segments(series[batch], borders[batch], fit, shares[batch])
    ]


def _segments(
    series: Sequence[Sequence[float]],
    borders: Sequence[Sequence[int]],
    fit: _Fitter,
    floor_shares: Floats,
) -> Iterator[list[Segment]]:
    whole = table_of(series)
    rows = [row[len(row) - len(values) :] for row, values in zip(whole, series, strict=True)]
    table, divisors = relative(whole)
    all_steps = _steps(rows, borders, fit, floor_shares)
    for values, steps, noise, divisor in zip(
        series, all_steps, noise_of(table).tolist(), divisors.tolist(), strict=True
    ):
        edges = list(pairwise([0, *steps, len(values)]))
        levels = [median(values[start:stop]) for start, stop in edges]
        yield [
            Segment(start, stop, level, noise * (divisor or level))
            for (start, stop), level in zip(edges, levels, strict=True)
        ]


def _steps(
    series: Sequence[Floats],
    borders: Sequence[Sequence[int]],
    fit: _Fitter,
    floor_shares: Floats,
) -> list[list[int]]:
    steps: list[list[int]] = [[] for _ in series]
    starts = dict.fromkeys(range(len(series)), 0)
    while starts:
        spans = {i: _span(at, len(series[i]), borders[i]) for i, at in starts.items()}
        values = [series[i][starts[i] : span.stop] for i, span in spans.items()]
        fitted = fit(values, floor_shares[list(spans)])
        for (index, span), places in zip(spans.items(), fitted, strict=True):
            start = starts.pop(index)
            found = [start + at for at in places if start + at < span.kept]
            if span.resume is not None:
                starts[index] = max([span.resume, *found])
            steps[index] += found
    return steps


class _Span(NamedTuple):
    stop: int
    kept: int  # steps from here on wait for the next window
    resume: int | None  # where that begins, at the earliest


def _span(start: int, length: int, borders: Sequence[int]) -> _Span:
    stop = min(start + _WINDOW, length)
    for border, following in pairwise([*borders, length]):
        if start < border <= stop - 2 * ENOUGH_RUNS and following - border >= 2 * ENOUGH_RUNS:
            return _Span(border + 2 * ENOUGH_RUNS, border + ENOUGH_RUNS, border)
    if stop == length:
        return _Span(stop, stop, None)
    return _Span(stop, stop - _MARGIN, start + _WINDOW // 2)
