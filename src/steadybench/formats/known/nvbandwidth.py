"""NVIDIA's nvbandwidth, as text or with `--json`. Each cell of a test's matrix is a result."""

import re
from collections.abc import Iterator, Sequence

from steadybench.formats.cut_off import cut_off
from steadybench.formats.identity import pooled, subject
from steadybench.formats.json_text import find_objects, object_in, objects_in
from steadybench.formats.numbers import as_text, quoted
from steadybench.formats.reading import Output, Reading, Record, failure, skip
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation

_TEST = re.compile(r"(Running|Waiving) (?:benchmark )?(\w++)\.")
_WAIVER = re.compile(r"(?:Waived|Skipping)(?: (\w++))?:(.*)|Waived\b.*")
_ROW = re.compile(r"(\d++)(?:-> *+\d++)?(\s.*|)")  # bisection names the pair; JSON, only the first
_AFTER_MATRIX = ("SUM", "&&&& PERF")
_UNIT = re.compile(r"\((\w++/s|[nu]s)\)$")
_PART = re.compile(r"\b(Read\d|Write\d|Total) bandwidth")
_DEVICE = re.compile(r"(?:Process .{,300}?: device |Device )?\d++: ([^(:]++)(?:\(.*)?")
_NOT_MEASURED = "N/A"
_WAIVED = "nvbandwidth waived it"


def read(output: Output, how: Interpretation) -> list[Reading]:
    documents = find_objects(output.text, output.source, "nvbandwidth")
    reports = [object_in(document.get("nvbandwidth")) for document in documents]
    readings = [reading for report in reports for reading in _from_json(report, output.source)]
    return pooled(readings if reports else _from_text(output))


def _devices(lines: Sequence[object]) -> str:
    found = filter(None, (_DEVICE.fullmatch(as_text(line)) for line in lines))
    return ", ".join(sorted({match[1].strip() for match in found}))


def _row(
    name: str, description: str, row: object, cells: Record, place: str, **known: object
) -> Iterator[Reading]:
    """A latency stands under "bandwidth" too, and bisection's description has no unit."""
    part, unit = _PART.search(description), _UNIT.search(description)
    usual_unit = "ns" if "latency" in name else "GB/s"
    for column, cell in cells.items():
        if as_text(cell) != _NOT_MEASURED:
            parameters = {"row": row, "column": column}
            case = subject(f"{name} {part[1]}" if part else name, parameters, **known)
            yield case.measured(place, cell, unit[1] if unit else usual_unit)


def _from_json(report: Record, source: str) -> Iterator[Reading]:
    listed = report.get("GPU Device list")
    device = _devices(listed if isinstance(listed, list) else [])
    settings = {key: as_text(report[key]) for key in ("bufferSize", "useMean") if key in report}
    for test in objects_in(report.get("testcases")):
        name, status = as_text(test.get("name")), as_text(test.get("status")).capitalize()
        matrix = test.get("bandwidth_matrix")
        rows = [row for row in matrix if isinstance(row, list)] if isinstance(matrix, list) else []
        if status == "Waived":
            yield skip(name or None, as_text(test.get("waiver_reason")) or _WAIVED)
        elif status != "Passed" or test.get("error") or not rows:
            reason = as_text(test.get("error")) or f"it has no matrix; its status is {status!r}"
            yield failure(name or None, reason)
        else:
            for description, number, row in _parts(name, test, rows):
                cells = {str(column): cell for column, cell in enumerate(row)}
                known = {"device": device, "settings": settings}
                yield from _row(name, description, number, cells, source, **known)
    if error := as_text(report.get("error")):
        yield failure(None, error)


def _parts(
    name: str, test: Record, rows: list[list[object]]
) -> Iterator[tuple[str, int, list[object]]]:
    """A two-way test has three matrices one under the other, and the last one's description."""
    description, size = as_text(test.get("bandwidth_description")), len(rows[0])
    way = "Write" if "write" in name else "Read"
    for number, row in enumerate(rows):
        if len(rows) == 3 * size and "Total" in description:
            part = (f"{way}1", f"{way}2", "Total")[number // size]
            yield description.replace("Total", part), number % size, row
        else:
            yield description, number, row


def _from_text(output: Output) -> list[Reading]:
    """A matrix begins with the numbers of its columns, under its description."""
    lines = list(output.lines())
    device = _devices([line for _, line in lines if line.startswith(("Device ", "Process "))])
    readings: list[Reading] = []
    name = description = previous = ""
    columns: list[str] = []
    said: list[str] | None = None  # by a test that has given no result yet
    for number, line in lines:
        words, place = line.split(), f"{output.source}:{number}"
        if test := _TEST.fullmatch(line):
            readings += _without_result(name, said)
            name, columns, said = test[2], [], [] if test[1] == "Running" else None
            readings += [skip(name, _WAIVED)] if said is None else []
        elif waiver := _WAIVER.fullmatch(line):  # some versions do not say which test
            waived = waiver[1] or ("waived tests" if said is None else name)
            readings.append(skip(waived, as_text(waiver[2]) or _WAIVED))
            said = None if waived == name else said
        elif name and not columns and words == list(map(str, range(len(words)))):
            description, columns = previous, words
        elif columns and (row := _ROW.fullmatch(line)):
            cells, said = row[2].split(), None
            is_cut = number == output.unended_line  # since a sum follows every matrix
            if len(cells) != len(columns) or is_cut:
                readings.append(failure(name, f"{place}: not a whole row: {quoted(line)}"))
            else:
                by_column = dict(zip(columns, cells, strict=True))
                readings += _row(name, description, row[1], by_column, place, device=device)
        elif line.startswith(_AFTER_MATRIX):
            columns = []
        elif said is not None:
            said.append(line)
        elif line.startswith(("ERROR", "Error", "Not Found")):
            readings.append(failure(None, line))
        previous = line
    if columns or said == []:
        cut_off(output, f"it ends within {name}")
    return readings + _without_result(name, said)


def _without_result(name: str, said: list[str] | None) -> list[Reading]:
    return [] if said is None else [failure(name, " ".join(said[:5]) or "it gave no result")]


FORMAT = Format(
    read=read,
    expects="what it prints, with or without --json",
    looks_like=(r'"nvbandwidth"\s*+:|^nvbandwidth Version|PU\(column\)',),
)
