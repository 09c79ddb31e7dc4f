"""All runs, arranged once for every page: by number, by benchmark and by line."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import structs

from steadybench.judge.changes import Fit
from steadybench.judge.identity import current_keys
from steadybench.judge.series import Band, Series, band_of
from steadybench.model.benchmark import Info
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.units import conversion

# A spread taken from fewer runs than this says little, and is not shown.
_FEWEST_FOR_NOISE = 5


class Stretch(NamedTuple):
    """The points of a line between two steps."""

    points: range
    band: Band | None

    @property
    def noise(self) -> float | None:
        """Half the band's height, as a share of its level."""
        band = self.band
        return round((band.high - band.level) / abs(band.level), 5) if band and band.level else None


class Line(NamedTuple):
    """One benchmark under one run name, on one machine and those that took its place."""

    series: Series
    numbers: list[int]  # of its runs, rising
    stretches: list[Stretch]


@dataclass
class Subject:
    """A benchmark, and all that was ever recorded of it."""

    number: int
    key: Key
    info: Info = field(default_factory=Info)
    lines: list[Line] = field(default_factory=list)
    stops: list[tuple[int, Result]] = field(default_factory=list)  # failures and skips, by run
    former_keys: list[Key] = field(default_factory=list)


class History:
    """`runs` are oldest first within each name. A run's number is its place among them."""

    def __init__(self, runs: Sequence[Run], fit: Fit, descriptions: Mapping[Key, Info]) -> None:
        self.runs = runs
        self._numbers = {(run.name, run.id): number for number, run in enumerate(runs)}
        keys = current_keys(runs)
        self.subjects = {key: Subject(n, key) for n, key in enumerate(sorted(set(keys.values())))}
        for former, key in keys.items():
            if former != key:
                self.subjects[key].former_keys.append(former)

        numbers = {id(run): number for number, run in enumerate(runs)}
        by_date = sorted(fit.series, key=lambda series: series.runs[-1].date)
        units = {(series.suite, series.label): series.unit for series in by_date}
        for series, parts in zip(fit.series, fit.parts, strict=True):
            banded = len(series.values) >= _FEWEST_FOR_NOISE
            line = Line(
                series,
                [numbers[id(run)] for run in series.runs],
                [Stretch(range(p.start, p.stop), band_of(p) if banded else None) for p in parts],
            )
            line = _in_unit(line, units[series.suite, series.label])
            self.subjects[series.suite, series.label].lines.append(line)
        for number, run in enumerate(runs):
            for result in run.results:
                if result.status != "ok":
                    self.subjects[keys[result.key]].stops.append((number, result))
        for subject in self.subjects.values():
            subject.info = self._info(subject, _description(subject.key, descriptions))

    def number_of(self, name: str, run_id: str) -> int:
        return self._numbers[name, run_id]

    def _info(self, subject: Subject, described: Info) -> Info:
        """What its latest result says; upstream's say little, so the catalogue fills the gaps."""
        ends = [(line.numbers[-1], line.series.results[-1]) for line in subject.lines]
        ends = sorted(ends + subject.stops[-1:], key=lambda end: self.runs[end[0]].date)
        stated = structs.asdict(ends[-1][1].info)
        info = structs.replace(described, **{k: v for k, v in stated.items() if v or v == 0})
        groups = (r.info.group for line in subject.lines for r in reversed(line.series.results))
        return info if info.group else structs.replace(info, group=next(filter(None, groups), ""))


def file_of(kind: str, *identity: str) -> str:
    """A data file's name, which stays the same between builds and holds none of users' text."""
    digest = hashlib.sha256("\0".join(identity).encode(errors="replace"))
    return f"{kind}-{digest.hexdigest()[:16]}"


def _description(key: Key, descriptions: Mapping[Key, Info]) -> Info:
    """The labels of a benchmark that gives several results begin with its name."""
    suite, label = key
    starts = ((suite, label.rsplit(" ", cut)[0]) for cut in range(label.count(" ") + 1))
    return next(filter(None, map(descriptions.get, starts)), Info())


def _in_unit(line: Line, unit: str) -> Line:
    """A benchmark's lines share an axis, and so its latest unit, if theirs converts."""
    series = line.series
    if unit == series.unit or (factor := conversion(series.unit, unit)) is None:
        return line
    return Line(
        structs.replace(series, unit=unit, values=tuple(v * factor for v in series.values)),
        line.numbers,
        [Stretch(at, band and Band(*(v * factor for v in band))) for at, band in line.stretches],
    )
