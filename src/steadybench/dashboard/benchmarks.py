"""The benchmarks of all run names: their catalogue, and a file with the whole history of each."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain

import msgspec
from msgspec import Raw

from steadybench.dashboard.files import Data, File, data_file, digest
from steadybench.dashboard.lines import Describe, Section, SeriesLine, filled_in
from steadybench.dashboard.pages import Listing
from steadybench.judge.identity import current_keys
from steadybench.model.result import Key, Result
from steadybench.model.run import Run
from steadybench.model.sweeps import with_sweeps_in_order


@dataclass
class BenchmarkHistory:
    """A benchmark, and all that was ever recorded of it."""

    result: Result  # the last
    former: list[Key] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    lines: list[SeriesLine] = field(default_factory=list)
    stops: list[tuple[str, str, str, str]] = field(default_factory=list)
    changes: list[bytes] = field(default_factory=list)

    @property
    def stem(self) -> str:
        """Its file's name stays the same between builds, and holds none of users' text."""
        return f"benchmark-{digest(msgspec.json.encode(self.result.key))}"

    def entry(self) -> Data:
        result = self.result
        return {
            "suite": result.suite,
            "label": result.label,
            "benchmark": result.benchmark,
            "unit": result.unit,
            "referenced": result.reference_value is not None,
            "file": self.stem,
            "info": result.info,
            "former": self.former,
            "names": sorted(self.names),
        }

    def file(self, known: Mapping[str, bytes]) -> File:
        names = dict.fromkeys(chain.from_iterable(line.setups for line in self.lines))
        setups = {name: Raw(known[name]) for name in names}
        data = {
            "lines": [Raw(line.points) for line in self.lines],
            "stops": self.stops,
            "setups": setups,
            "changes": list(map(Raw, self.changes)),
        }
        return data_file(self.stem, data)


def benchmark_histories(
    sections: Sequence[Section],
    listings: Mapping[str, Sequence[Listing]],
    tracked: Container[str],
    describe: Describe,
) -> list[BenchmarkHistory]:
    """In the order of their labels, whose numbers count as numbers."""
    last = list(_last_results(sections, listings, tracked, describe))
    keys = current_keys([Run(name="", date=at, machine="", results=(r,)) for at, r in last])
    histories = {
        result.key: BenchmarkHistory(result) for _, result in last if keys[result.key] == result.key
    }
    for former, key in keys.items():
        if former != key:
            histories[key].former.append(former)
    for section in sections:
        for line in section.drawing.lines:
            history = histories[keys[line.suite, line.label]]
            history.lines.append(line)
            history.names.add(section.name)
        for suite, label, changes in section.steps.by_benchmark:
            histories[keys[suite, label]].changes += changes
        for listing in listings[section.name]:
            for stop in listing.stops:
                history = histories[keys[stop.suite, stop.label]]
                history.stops.append((section.name, listing.entry["id"], stop.status, stop.reason))
                history.names.add(section.name)
    results = sorted((history.result for history in histories.values()), key=_reading_order)
    return [histories[result.key] for result in with_sweeps_in_order(results)]


def setups_of(sections: Sequence[Section]) -> dict[str, bytes]:
    known: dict[str, bytes] = {}
    for drawing in (section.drawing for section in sections):
        if any(name not in known for line in drawing.lines for name in line.setups):
            known |= drawing.setups()
    return known


def stacks_data(sections: Sequence[Section]) -> list[Data]:
    """Each case that spans API layers, with the run names and machines that have it."""
    sources = defaultdict(list)
    for section in sections:
        for machine, stack in section.drawing.stacks:
            sources[stack].append((section.name, machine))
    return [stack._asdict() | {"sources": own} for stack, own in sources.items()]


def _last_results(
    sections: Sequence[Section],
    listings: Mapping[str, Sequence[Listing]],
    tracked: Container[str],
    describe: Describe,
) -> Iterator[tuple[datetime, Result]]:
    """One for each suite and label, oldest first. A history's goes before an experiment's."""
    lines: dict[Key, SeriesLine] = {}
    for section in sorted(sections, key=lambda section: section.name not in tracked):
        is_tracked = section.name in tracked
        for line in section.drawing.lines:
            known = lines.setdefault((line.suite, line.label), line)
            if is_tracked and line.last > known.last:
                lines[line.suite, line.label] = line
    found = [(line.last, msgspec.json.decode(line.result, type=Result)) for line in lines.values()]
    never_measured = {
        (stop.suite, stop.label): (listing.entry["date"], stop.info)
        for own in listings.values()
        for listing in own
        for stop in listing.stops
    }
    for (suite, label), (time, info) in never_measured.items():
        if (suite, label) not in lines:
            info = filled_in(info, describe(suite, label))
            found.append((time, Result(suite=suite, label=label, status="skipped", info=info)))
    for time, result in sorted(found, key=lambda pair: pair[0]):
        yield datetime.fromtimestamp(time, UTC), result


def _reading_order(result: Result) -> tuple[str, list[tuple[int, str]]]:
    pieces = re.split(r"([0-9]+)", result.label)
    return result.suite, [(len(piece) if at % 2 else 0, piece) for at, piece in enumerate(pieces)]
