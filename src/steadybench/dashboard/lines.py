"""What one run name adds to the site. It is encoded once, and kept until that name changes."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, structs

from steadybench.dashboard.events import Steps
from steadybench.dashboard.files import Data, digest
from steadybench.dashboard.pages import setup_of
from steadybench.dashboard.runs import run_places
from steadybench.judge.changes.find import Fit
from steadybench.judge.changes.series import Series
from steadybench.judge.setup_differences import result_differences
from steadybench.model.benchmark import Info
from steadybench.model.result import Result
from steadybench.model.run import Run
from steadybench.report.comparison.layer_overheads import layer_overheads

# A spread taken from fewer runs than this says little, and is not shown.
_FEWEST_FOR_NOISE = 5

Describe = Callable[[str, str], Info]  # what is known of a suite and label besides its results


class SeriesLine(Struct, frozen=True, array_like=True, gc=False):
    """One benchmark under one run name, on one machine and those that took its place."""

    suite: str
    label: str
    unit: str
    last: float  # the time of its last point
    result: bytes  # its last, as JSON; few are ever decoded
    points: bytes  # as JSON
    setups: tuple[str, ...]  # the names of those that `points` refers to


class Layer(NamedTuple):
    name: str
    label: str
    beneath: str | None  # the layer that it runs on


class LayerStack(NamedTuple):
    """One case through several API layers, from the top down."""

    suite: str
    case: str
    layers: tuple[Layer, ...]


class Drawing(Struct, frozen=True, kw_only=True):
    places: list[Data]  # of the runs, in order; points refer to runs by their number here
    lines: list[SeriesLine]
    stacks: list[tuple[str, LayerStack]]  # each with its machine
    packed_setups: bytes  # they would be a third of its size, and most names repeat another's

    def setups(self) -> dict[str, bytes]:
        """As JSON, by name."""
        return msgspec.msgpack.decode(zlib.decompress(self.packed_setups), type=dict[str, bytes])


class Section(Struct, frozen=True):
    name: str
    drawing: Drawing
    steps: Steps


def drawing_of(fit: Fit, describe: Describe) -> Drawing:
    numbers = {id(run): number for number, run in enumerate(fit.runs)}
    lines, by_machine = [], defaultdict(list)
    setups: dict[str, bytes] = {}
    for series, parts in zip(fit.series, fit.parts, strict=True):
        runs = list(map(numbers.__getitem__, map(id, series.runs)))
        banded = parts if len(series.values) >= _FEWEST_FOR_NOISE else []
        bands = [(part.start, part.stop - 1, *part.band) for part in banded]
        distinct = list(_distinct_results(series.results))
        result = _described(series, [result for _, result in distinct], describe)
        line, own = _line(series, result, distinct, {"runs": runs, "bands": bands})
        lines.append(line)
        setups |= own
        by_machine[series.machine].append(result)
    return Drawing(
        places=list(run_places(fit.runs)),
        lines=lines,
        stacks=[(m, stack) for m, results in by_machine.items() for stack in _stacks(results)],
        packed_setups=zlib.compress(msgspec.msgpack.encode(setups), level=1),
    )


def filled_in(info: Info, described: Info) -> Info:
    """Upstream's results say little of themselves, so its suites' catalogue fills the gaps."""
    stated: dict[str, Any] = {k: v for k, v in structs.asdict(info).items() if v or v == 0}
    return structs.replace(described, **stated)


def _distinct_results(results: Sequence[Result]) -> Iterator[tuple[int, Result]]:
    """Each result that differs from the one before, with its place. Equal ones are one object."""
    point = 0
    for _, alike in groupby(results, id):
        yield point, results[point]
        point += len(list(alike))


def _described(series: Series, results: Sequence[Result], describe: Describe) -> Result:
    """The last result, without what differs from run to run."""
    last = results[-1]
    info = filled_in(last.info, describe(series.suite, series.label))
    groups = (result.info.group for result in reversed(results))
    labels = (label for result in results for label in (result.label, *result.former_labels))
    return Result(
        suite=series.suite,
        label=series.label,
        value=series.values[-1],
        unit=series.unit,
        lower_is_better=series.lower_is_better,
        benchmark=last.benchmark,
        info=structs.replace(info, group=info.group or next(filter(None, groups), "")),
        former_labels=tuple(sorted(set(labels) - {series.label})),
        parameters=last.parameters,
        sweep=last.sweep,
        reference_value=series.references[-1] if series.references else None,
        evidence=last.evidence,
    )


def _line(
    series: Series, last: Result, distinct: Sequence[tuple[int, Result]], more: Data
) -> tuple[SeriesLine, dict[str, bytes]]:
    setups: dict[str, bytes] = {}
    starts: list[tuple[int, str]] = []
    markers = []
    for point, result in distinct:
        setup = msgspec.json.encode(setup_of(result))
        if not starts or setup != setups[starts[-1][1]]:
            starts.append((point, digest(setup)))
            setups[starts[-1][1]] = setup
        if point and (differences := result_differences(series.results[point - 1], result)):
            markers.append((point, differences))
    machines = map(Run.machine_of, series.runs, series.results)
    points = more | {
        "name": series.name,
        "machines": [(machine, len(list(alike))) for machine, alike in groupby(machines)],
        "unit": series.unit,
        "lower_is_better": series.lower_is_better,
        "values": series.values,
        "stddevs": series.stddevs,
        "raw": series.raw,
        "references": series.references,
        "setups": starts,
        "markers": markers,
    }
    encode, time = msgspec.json.Encoder(enc_hook=str).encode, series.runs[-1].date.timestamp()
    line = SeriesLine(
        series.suite, series.label, series.unit, time, encode(last), encode(points), (*setups,)
    )
    return line, setups


def _stacks(results: Sequence[Result]) -> Iterator[LayerStack]:
    for case in layer_overheads(results):
        layers = (Layer(value.layer, value.label, value.beneath) for value in case.values)
        yield LayerStack(case.suite, case.case, tuple(layers))
