"""Intel's Compute Benchmarks, as CSV or as a table. A test that fails still exits 0."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from msgspec import structs

from steadybench.formats.complaints import complaint_in
from steadybench.formats.cut_off import incomplete
from steadybench.formats.limits import check_results
from steadybench.formats.numbers import optional_number, parse_number, quoted
from steadybench.formats.reading import Output, Reading, attempt, failure, skip
from steadybench.formats.spreadsheets import with_decimal_points
from steadybench.formats.tables import rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError
from steadybench.model.units import conversion

# A case's arguments may hold any separator, and cells are not quoted.
_ROW = re.compile(r'"?(?P<case>\w++\(api=.*?\))"?(?P<cells>[,;\s].*|$)', re.IGNORECASE)
_CASE_START = re.compile(r"\b\w++\(api=")
_UNIT = re.compile(r"(?P<name>[^\[\]]*+)\[(?P<unit>[^\[\]]++)\]")
_STATISTICS = ("mean", "median", "stddev", "min", "max")
_COLUMNS = len(_STATISTICS) + 2  # then the type, and the label with the unit
_HEADINGS = ("testcase", *_STATISTICS, "type", "label [unit]")
_OTHER_API = "SKIPPED"
_NOT_RUN = {"NO_SUPPORT", "NO_SUPPORT (API)", "NO_IMPLEMENT", "FILTERED_OUT", _OTHER_API}
_WORD = re.compile(r"[A-Z_]{4,}+(?: \(API\))?")
_LONGEST_LINE = 300
METRICS = ("median", "mean", "min", "max")


def read(output: Output, how: Interpretation) -> list[Reading]:
    readings = []
    for count, reading in enumerate(_rows(output, how), 1):
        check_results(count, output.source)
        readings.append(reading)
    readings = [reading for reading in readings if reading.reason != _OTHER_API] or readings
    if any(reading.status == "failed" for reading in readings):
        cause = complaint_in(output.log) or complaint_in(output.text) or _last_words(output.log)
        readings = [_explained(reading, cause) for reading in readings]
    return _in_unit(readings, how.unit) if how.unit else readings


def _rows(output: Output, how: Interpretation) -> Iterator[Reading]:
    for place, line in _lines(output):
        if not (row := _ROW.match(line) or _after_printing(line)):
            continue
        cells = _cells(row["cells"], place)
        if len(cells) > _COLUMNS and all(map(_UNIT.fullmatch, cells[_COLUMNS - 2 : _COLUMNS])):
            del cells[_COLUMNS:]  # such as remarks that a spreadsheet added
        word = cells[0].upper() if cells else ""
        if _WORD.fullmatch(word) and word == cells[-1].upper():
            yield (skip if word in _NOT_RUN else failure)(row["case"], word)
            continue
        last = _UNIT.fullmatch(cells[-1]) if cells else None
        if not last and place == f"{output.source}:{output.unended_line}":
            incomplete(output, output.unended_line, line)
        label = f"{row['case']} {last['name'] if last else ''}".strip()
        yield attempt(label, place, _measured, cells, how)


def _after_printing(line: str) -> re.Match[str] | None:
    """A row that follows what its test printed with no line end."""
    start = _CASE_START.search(line) if line.endswith("]") else None
    return _ROW.match(line, start.start()) if start else None


def _lines(output: Output) -> Iterable[tuple[str, str]]:
    """The program's columns have one order and often no header. A spreadsheet may move them."""
    starts_a_line = any(_ROW.match(line) for _, line in output.lines())
    if starts_a_line or not (rows := rows_under(output, _HEADINGS)):
        return ((f"{output.source}:{number}", line) for number, line in output.lines())
    return [(row.place, ";".join(row.cells.get(name, "") for name in _HEADINGS)) for row in rows]


def _cells(text: str, place: str) -> list[str]:
    separator = text.lstrip(" ")[:1]
    if separator in {",", ";", "\t"}:
        cells = text.strip(f" {separator}").split(separator, 2 * _COLUMNS)
        row = {str(column): cell.strip(' "') for column, cell in enumerate(cells)}
        return list((with_decimal_points([row], [place])[0] if separator == ";" else row).values())
    return re.split(r"\s{2,}", text.strip(), maxsplit=2 * _COLUMNS)


def _measured(cells: list[str], how: Interpretation) -> Reading:
    last = _UNIT.fullmatch(cells[-1]) if len(cells) == _COLUMNS else None
    if last is None:
        raise FormatError(
            f"expected five statistics, a type and a unit, not {quoted(','.join(cells))}"
        )
    statistics = dict(zip(_STATISTICS, cells, strict=False))
    value = parse_number(statistics[how.metric or METRICS[0]])
    unit = last["unit"]
    if "instructions" in last["name"]:
        if value == 0:
            raise FormatError("no instructions were counted; efficiency cores may lack the counter")
        unit = "instr" if how.unit == "instr" else unit
    mean, percent = (optional_number(statistics[key].rstrip("%")) for key in ("mean", "stddev"))
    return Reading(
        value=value,
        unit=unit,
        lower_is_better=True if unit == "count" else None,
        stddev=mean * percent / 100 if mean and percent else None,
    )


def _last_words(log: str) -> str | None:
    """A test that fails says why in words of its own, just before its row."""
    before = takewhile(lambda line: not _ROW.match(line), log.splitlines())
    last = "".join([line.strip() for line in before if line.strip()][-1:])
    return None if last.lower().startswith(_HEADINGS[0]) else last[:_LONGEST_LINE]


def _explained(reading: Reading, cause: str | None) -> Reading:
    if reading.status != "failed" or not cause or not _WORD.fullmatch(reading.reason or ""):
        return reading
    return structs.replace(reading, reason=f"{reading.reason}: {cause.removeprefix('ERROR: ')}")


def _in_unit(readings: list[Reading], unit: str) -> list[Reading]:
    """A test may print several quantities, and a binary that cannot count instructions times."""
    wanted = [r for r in readings if r.value is None or conversion(r.unit, unit) is not None]
    if wanted or not readings:
        return wanted
    return [failure(readings[0].label, f"it measured {readings[0].unit}, not {unit}")]


FORMAT = Format(
    read=read,
    looks_like=(r"\w\(api=",),
    expects="a row for a test case",
    metrics=METRICS,
    not_sliced=None,
)
