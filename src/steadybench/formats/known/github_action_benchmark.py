"""github-action-benchmark: the JSON of its custom tools, and the history in its data.js."""

import re

from msgspec import structs

from steadybench.formats.identity import numbered, pooled
from steadybench.formats.json_text import find_objects, object_in, objects_in, objects_under
from steadybench.formats.known import go, google_benchmark
from steadybench.formats.limits import check_results
from steadybench.formats.numbers import as_text, instant_of, optional_number
from steadybench.formats.reading import Output, Reading, Record, Snapshot, failure, label_in
from steadybench.formats.tables import TableRow
from steadybench.formats.traits import Format
from steadybench.model import units
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError
from steadybench.model.metrics import labelled

_CUSTOM = {"customSmallerIsBetter": True, "customBiggerIsBetter": False}
_BIGGER_IS_BETTER = ("benchmarkjs", "pytest")


def read(output: Output, how: Interpretation) -> list[Reading]:
    documents = find_objects(output.text, output.source, "name|value|entries")
    if any("entries" in document for document in documents):
        raise FormatError(f"{output.source}: it is a whole history, which only `import` takes")
    return [_reading(entry, "", output.source) for entry in documents]


def _reading(entry: Record, tool: str, source: str) -> Reading:
    if (name := label_in(entry, "name")) is None:
        return failure(None, f"{source}: a benchmark has no 'name'")
    # For Go, the unit may be the whole rest of the line.
    unit = as_text(entry.get("unit")).partition("\t")[0].strip()
    direction = _CUSTOM.get(tool, units.lower_is_better(unit))
    if direction is None and tool:
        direction = tool not in _BIGGER_IS_BETTER
    spread = optional_number(re.sub(r"^(?:±|\+/-)", "", as_text(entry.get("range"))))
    case = Reading(label=name, lower_is_better=direction)
    return case.measured(source, entry.get("value"), unit, stddev=spread)


def _as_written(entries: list[Record], readings: list[Reading], place: str) -> list[Reading]:
    """Of most harnesses, namesakes are different benchmarks."""
    return readings


def _of_go(entries: list[Record], readings: list[Reading], place: str) -> list[Reading]:
    """Namesakes are the repeats of -count, unless their threads differ.

    A line with several figures is one entry that has the rest of the line as its unit. Since the
    action's version 1.18, an entry "NAME - UNIT" for each figure follows it.
    """
    found: list[Reading] = []
    awaited: dict[str, int] = {}  # where this line's figures are, by the names of those entries
    first = 0
    for entry, written in zip(entries, readings, strict=True):
        name, words = label_in(entry, "name"), as_text(entry.get("unit")).split()
        if not name or not words:
            found.append(written)
        elif name not in awaited:
            labels = _go_labels(name, as_text(entry.get("extra")))
            first, awaited = len(found), {}
            for value, unit in zip([entry.get("value"), *words[1::2]], words[::2], strict=False):
                label, *former = (labelled(one, [go.TIME], unit) for one in labels)
                awaited[f"{name} - {unit}"] = len(found)
                case = Reading(label=label, former_labels=tuple(former))
                found.append(case.measured(place, value, unit))
            found[first] = _succeeding(found[first], written)
        elif (index := awaited.pop(name)) != first:
            found[index] = _succeeding(found[index], written)
    return pooled(found)


def _succeeding(reading: Reading, written: Reading) -> Reading:
    return structs.replace(reading, former_labels=(*reading.former_labels, written.label or ""))


def _go_labels(name: str, extra: str) -> list[str]:
    """As the format `go` has it, and then as it was before a second package had the suite."""
    name, _, package = name.partition(" (")
    threads = re.search(r"^(\d++) procs", extra, re.MULTILINE)
    name += f"-{threads[1]}" if threads else ""
    return [f"{name} pkg={package.removesuffix(')')}", name] if package else [name]


def _of_google(entries: list[Record], readings: list[Reading], place: str) -> list[Reading]:
    """Namesakes are repetitions, and their aggregates are no benchmarks."""
    rows = []
    for entry in entries:
        iterations = re.match(r"iterations: (\d++)", as_text(entry.get("extra")))
        cells = {"name": entry.get("name"), "real_time": entry.get("value")}
        cells |= {"time_unit": as_text(entry.get("unit")).removesuffix("/iter")}
        rows.append(TableRow(place, cells | {"iterations": iterations and iterations[1]}, None))
    found = []
    for name, case in google_benchmark.grouped(rows).items():
        reading = google_benchmark.reading_of(name, case, "real_time")
        former = [label_in(row.cells, "name") or "" for row in case.rows[:1]]
        unit = reading.unit and f"{reading.unit}/iter"
        found.append(structs.replace(reading, unit=unit, former_labels=tuple(filter(None, former))))
    return found


_HARNESSES = {"go": _of_go, "googlecpp": _of_google}


def history(output: Output) -> list[Snapshot]:
    if '"entries"' not in output.text:
        return []
    snapshots = []
    for document in find_objects(output.text, output.source, "entries"):
        suites = object_in(document.get("entries"))
        for suite in suites:
            for index, run in enumerate(objects_under(suites, suite, output.source)):
                place = f"{output.source}: {suite}[{index}]"
                benches, tool = objects_in(run.get("benches")), as_text(run.get("tool"))
                check_results(len(benches), output.source)
                as_written = numbered(_reading(entry, tool, place) for entry in benches)
                snapshot = Snapshot(
                    suite=suite,
                    commit=as_text(object_in(run.get("commit")).get("id")),
                    date=instant_of(run.get("date"), place),
                    repository=as_text(document.get("repoUrl")),
                    readings=_HARNESSES.get(tool, _as_written)(benches, as_written, place),
                    former_readings=as_written,
                )
                snapshots.append(snapshot)
    return snapshots


FORMAT = Format(
    read=read,
    history=history,
    expects='JSON like [{"name": "copy", "value": 1.5, "unit": "ms"}], or its data.js',
    looks_like=(
        r'BENCHMARK_DATA|"benches"\s*+:',
        r'\A\s*+\[\s*+\{(?=[^{}]*?"name")(?=[^{}]*?"value")(?![^{}]*?"label")',
    ),
)
