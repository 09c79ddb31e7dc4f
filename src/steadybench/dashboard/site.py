"""The files that are written anew at each build: all but the pages of runs and profiles."""

import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from msgspec import Raw, Struct

from steadybench.dashboard.benchmarks import (
    BenchmarkHistory,
    benchmark_histories,
    setups_of,
    stacks_data,
)
from steadybench.dashboard.files import Data, File, data_file
from steadybench.dashboard.lines import Describe, Section
from steadybench.dashboard.overview import headline_data, open_events, standings_data
from steadybench.dashboard.pages import Listing
from steadybench.dashboard.runs import run_entry
from steadybench.model import display_units
from steadybench.model.amendment import Amendment
from steadybench.model.run import Run
from steadybench.model.status import Status
from steadybench.model.units import conversion
from steadybench.report.comparison.layer_overheads import LAYERS
from steadybench.report.output import formatting

INDEX = "index.html"
FOLDER = "steadybench-site"  # beside the index; it holds every other file

_STATIC = Path(__file__).with_name("static")
# Of each, the first screen has this many. The rest are a click away.
_MOST_NAMES, _MOST_COMPARISONS, _MOST_WARNINGS = 40, 5, 30


class Contents(Struct, frozen=True, kw_only=True):
    sections: Sequence[Section]
    runs: Mapping[str, Sequence[Listing]]  # by name
    tracked: Sequence[str]
    status: Status
    comparisons: Sequence[Listing]  # from `ab`
    profiles: Sequence[Listing]
    excluded: Sequence[tuple[Run, Amendment]]
    describe: Describe
    warnings: Sequence[str]


def site_files(contents: Contents) -> Iterator[File]:
    """The index comes last, when all that it needs is there."""
    checksum = 0
    for name, content in chain(_data_files(contents), _static_files()):
        checksum = zlib.crc32(content, checksum)
        yield File(f"{FOLDER}/{name}", content)
    # Every address carries the checksum, so that no browser mixes the files of two builds.
    yield File(INDEX, (_STATIC / INDEX).read_bytes().replace(b"CHECKSUM", b"%08x" % checksum))


def _data_files(contents: Contents) -> Iterator[File]:
    sections = contents.sections
    histories = benchmark_histories(
        sections, contents.runs, set(contents.tracked), contents.describe
    )
    setups = setups_of(sections)
    yield from (history.file(setups) for history in histories)
    yield data_file("events", [Raw(event) for each in sections for event in each.steps.events])
    yield data_file("layers", {"order": LAYERS, "stacks": stacks_data(sections)})

    runs = {section.name: _runs(section, contents.runs[section.name]) for section in sections}
    listings = chain(contents.comparisons, *contents.runs.values())
    units = _units({unit for listing in listings for unit in listing.units})
    comparisons = _by_date(contents.comparisons)
    ranked = [standing.name for standing in contents.status.standings]
    catalogue = {
        "runs": list(chain(*runs.values())),
        "benchmarks": [history.entry() for history in histories],
        "tracked": contents.tracked,
        "worst": ranked[0] if ranked else None,
        "comparisons": comparisons,
        "profiles": _by_date(contents.profiles),
        "excluded": [
            run_entry(run) | {"amendment": amendment.id, "note": amendment.note}
            for run, amendment in contents.excluded
        ],
        "units": units,
    }
    yield data_file("catalogue", catalogue)
    yield data_file(
        "overview", _overview(contents, histories, runs, comparisons) | {"units": units}
    )


def _overview(
    contents: Contents,
    histories: Sequence[BenchmarkHistory],
    runs: Mapping[str, Sequence[Data]],
    comparisons: Sequence[Data],
) -> Data:
    infos = {key: s.result.info for s in histories for key in (s.result.key, *s.former)}
    standings, tracked = contents.status.standings, set(contents.tracked)
    watched = [section for section in contents.sections if section.name in tracked]
    others = (own[-1] for name, own in runs.items() if name not in tracked)
    return {
        "headline": headline_data(contents.status),
        "tracked": standings_data(standings[:_MOST_NAMES], contents.runs, infos),
        "others": sorted(others, key=lambda run: -run["date"])[:_MOST_NAMES],
        "comparisons": comparisons[::-1][:_MOST_COMPARISONS],
        "regressed": open_events(watched, "regressed", infos),
        "improved": open_events(watched, "improved", infos),
        "warnings": contents.warnings[:_MOST_WARNINGS],
        "totals": {
            "runs": sum(map(len, runs.values())),
            "names": len(runs),
            "benchmarks": len(histories),
            "comparisons": len(comparisons),
            "warnings": len(contents.warnings),
            "regressed": sum(len(standing.regressed) for standing in standings),
            "open": sum(len(standing.open) for standing in standings),
        },
    }


def _runs(section: Section, listings: Sequence[Listing]) -> list[Data]:
    entries = {listing.entry["id"]: listing.entry for listing in listings}
    return [entries[place["id"]] | place for place in section.drawing.places]


def _by_date(listings: Sequence[Listing]) -> list[Data]:
    return sorted((listing.entry for listing in listings), key=lambda entry: entry["date"])


def _units(units: Collection[str]) -> Data:
    """For each unit, those that its figures may be shown in, and the others that it converts to."""

    def factors(unit: str) -> list[tuple[str, float]]:
        return [(other, f) for other in sorted(units) if (f := conversion(unit, other))]

    return {
        "large_factor": formatting.LARGE_FACTOR,
        # Each unit in which better means faster, with whether lower is then better.
        "speeds": [
            (unit, way)
            for unit in sorted(units)
            for way in (True, False)
            if formatting.is_speed(unit, way)
        ],
        "plain": (display_units.LEAST, display_units.MOST),
        "ladders": [(unit, display_units.ladder(unit)) for unit in sorted(units)],
        "factors": [(unit, factors(unit)) for unit in sorted(units)],
    }


def _static_files() -> Iterator[File]:
    yield File("app.js", b'(() => {\n"use strict";\n%s\nstart();\n})();\n' % _joined("*.js"))
    yield File("app.css", _joined("*.css"))
    yield File("plotly.js", _plotly().read_bytes())


def _joined(pattern: str) -> bytes:
    return b"\n".join(path.read_bytes() for path in sorted(_STATIC.rglob(pattern)))


def _plotly() -> Path:
    """The library that the package ships. Importing the package would only cost time."""
    spec = find_spec("plotly")
    assert spec and spec.origin
    return Path(spec.origin).with_name("package_data") / "plotly.min.js"
