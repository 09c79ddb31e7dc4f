"""A history in a small form, which holds all that finding its changes needs.

Most of a result is the same from run to run. That part is kept once, and the numbers in arrays.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, structs

from steadybench.judge.history.estimates import disagreement_of
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.stats.table import Floats, quartiles

VALUE, REFERENCE, MEAN, STDDEV, REFERENCE_ERROR = range(5)
DISAGREEMENT, MEAN_DISAGREEMENT, _LOW, _HIGH = range(5, 9)
_NUMBERS = attrgetter("value", "reference_value", "mean", "stddev", "reference_error")
_COLUMNS = _HIGH + 1
_TRIED = 32  # results cannot be hashed, so this many of the latest with the same key are tried
# What is not shared: the numbers, and what only the run's own page shows.
_OWN: dict[str, Any] = {"value": 0.0, "reference_value": None, "mean": None, "stddev": None}
_OWN |= {"samples": (), "reason": None, "notes": (), "settled": True, "exit_code": None}
_OWN |= {"output": "", "gpu": None, "reference_error": None}
_OWN |= {"measurements": (), "mean_measurements": (), "amounts": (), "iterations": None}
_OWN |= {"device_time": None, "host_time": None, "implementation": None, "usage": ()}
_FIELDS = (name for name in Result.__struct_fields__ if name not in {*_OWN, "seconds"})
_SHARED = attrgetter(*_FIELDS, "implied_settings")


class Page(NamedTuple):
    """A run, and a row of numbers for each of its results, which need not hold them itself."""

    run: Run
    numbers: Floats


def page_of(run: Run) -> Page:
    rows = [
        (
            *_NUMBERS(result),
            disagreement_of(result.measurements),
            disagreement_of(result.mean_measurements),
            *quartiles(result.samples),
        )
        for result in run.results
    ]
    return Page(run, np.array(rows, np.float64).reshape(-1, _COLUMNS))


def restored(result: Result, numbers: Sequence[float]) -> Result:
    """A shared result with the numbers of one run.

    Only the scatter of its samples and measurements was kept, so each becomes a pair with that.
    """
    value, reference, mean, stddev, error, apart, _, low, high = (
        n if n == n else None for n in numbers
    )
    return structs.replace(
        result,
        value=value,
        reference_value=reference,
        reference_error=error,
        mean=mean,
        stddev=stddev,
        samples=() if low is None or high is None else (low, high),
        measurements=() if value is None or apart is None else (value - apart, value + apart),
    )


class _Sheet(Struct, array_like=True):
    header: Run
    layout: int
    numbers: bytes


class Ledger(Struct, dict=True):
    """Runs, each under a mark of the caller's choice."""

    shared: list[Result] = []
    layouts: list[tuple[int, ...]] = []  # the results of a run, as places in `shared`
    sheets: dict[str, _Sheet] = {}

    def __post_init__(self) -> None:
        self._places: dict[Key, list[tuple[object, int]]] = {}
        self._layouts = {layout: at for at, layout in enumerate(self.layouts)}
        for at, result in enumerate(self.shared):
            self._places.setdefault(result.key, []).append((_SHARED(result), at))

    def add(self, mark: str, run: Run) -> None:
        layout = tuple(map(self._place, run.results))
        if (at := self._layouts.setdefault(layout, len(self.layouts))) == len(self.layouts):
            self.layouts.append(layout)
        header = structs.replace(run, results=())
        self.sheets[mark] = _Sheet(header, at, page_of(run).numbers.tobytes())

    def pages(self) -> list[Page]:
        sheets = self.sheets.values()
        used = {sheet.layout for sheet in sheets}
        results = {at: tuple(map(self.shared.__getitem__, self.layouts[at])) for at in used}
        return [
            Page(
                structs.replace(sheet.header, results=results[sheet.layout]),
                np.frombuffer(sheet.numbers).reshape(-1, _COLUMNS),
            )
            for sheet in sheets
        ]

    def _place(self, result: Result) -> int:
        fields, places = _SHARED(result), self._places.setdefault(result.key, [])
        for other, at in reversed(places[-_TRIED:]):
            if other == fields:
                return at
        places.append((fields, len(self.shared)))
        # Of its seconds, only that it has any matters: an import has none.
        self.shared.append(structs.replace(result, **_OWN, seconds=float(bool(result.seconds))))
        return len(self.shared) - 1
