"""BabelStream, as text or with `--csv`, of versions 3 to 5."""

import re
from collections.abc import Iterator

from steadybench.formats.cut_off import LastCells, incomplete
from steadybench.formats.identity import pooled, subject
from steadybench.formats.numbers import optional_number
from steadybench.formats.reading import Output, Reading, failure
from steadybench.formats.tables import TableRow, rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.units import conversion

_TIMES = {"min": "min_time", "max": "max_time", "avg": "average_time", "average": "average_time"}
_TIME = re.compile(rf"({'|'.join(_TIMES)})(?:_runtime)?")
_RATE = re.compile(r"(?:max_)?([kmgt])(i?)b(?:ytes)?(?:/s|/sec|_per_sec)")
_KERNELS = {"Copy", "Mul", "Add", "Triad", "Dot", "Nstream"}
_ROW = re.compile(r"\w++(?:\s++\d++\.\d++){4}")
_PHASES = {"phase", "init", "read"}  # a table of their own, which measures no kernel
_FACT = re.compile(
    r"(?:(Implementation|Precision|Array size|Number of elements):|Using \S++ device:?) *+(.+)"
)
_TRIAD_ONLY = re.compile(r"Bandwidth \((\w++/s)\): *+(\S++)")
_INVALID = re.compile(r"^(?:Validation failed|FAILED validation).*", re.MULTILINE)
# A bandwidth of 10 TB/s fills its column, and runs into the next.
_JOINED = re.compile(r"(?<=\d{8}\.\d{3})(?=\d{1,3}\.\d{5})")
_BYTES = {"double": 8, "float": 4}
_USUAL_ELEMENTS = 2**25


def read(output: Output, how: Interpretation) -> list[Reading]:
    """A wrong result is told on standard error, and does not fail the program."""
    readings = pooled(list(_from_csv(output)) or _from_text(output))
    invalid = _INVALID.search(output.text) or _INVALID.search(output.log)
    return [reading.failed(invalid[0]) for reading in readings] if invalid else readings


def _from_csv(output: Output) -> Iterator[Reading]:
    for row in rows_under(output, ("function", "sizeof")):
        kernel = row.cells.get("function", "")
        if not kernel:
            yield failure(None, f"{row.place}: the row names no kernel")
        elif kernel.lower() not in _PHASES:
            yield from _figures(_case(kernel, row.cells), row)


def _from_text(output: Output) -> Iterator[Reading]:
    facts: dict[str, str] = {}
    header: list[str] = []
    ends = LastCells(output)
    for number, line in output.lines():
        place = f"{output.source}:{number}"
        cells = _JOINED.sub(" ", line[:1000]).replace("(sec)", "").split() or [""]
        if line == "BabelStream":
            facts, header = {}, []
        elif fact := _FACT.fullmatch(line):
            facts[fact[1] or "device"] = fact[2]
        elif cells[0] == "Function":
            header = [cell.lower() for cell in cells]
        elif triad := _TRIAD_ONLY.fullmatch(line):
            yield _case("Triad", facts).measured(place, triad[2], triad[1], metric="bandwidth")
        elif header and (cells[0] in _KERNELS or _ROW.fullmatch(line)):
            whole = len(cells) == len(header)
            problem = ends.problem(number, cells[-1]) if whole else incomplete(output, number, line)
            row = TableRow(place, dict(zip(header, cells, strict=False)), problem)
            yield from _figures(_case(cells[0], facts), row)


def _case(kernel: str, facts: dict[str, str]) -> Reading:
    """The label names the precision and the size where they are not the program's defaults."""
    width = optional_number(facts.get("sizeof")) or _BYTES.get(facts.get("Precision", ""), 8)
    amount, unit, *_ = [*facts.get("Array size", "").split(), "", ""]
    megabytes = (optional_number(amount) or 0) * (conversion(unit, "MB") or 0)
    if elements := optional_number(facts.get("n_elements") or facts.get("Number of elements")):
        megabytes = elements * width / 1e6
    settings = {"precision": "float" if width == _BYTES["float"] else "double"}
    settings |= {"array_MB": f"{megabytes:.1f}"} if megabytes else {}
    usual = ("double", f"{_USUAL_ELEMENTS * width / 1e6:.1f}")
    parameters = {key: value for key, value in settings.items() if value not in usual}
    if "Implementation" in facts:
        settings["implementation"] = facts["Implementation"]
    return subject(kernel, parameters, settings=settings, device=facts.get("device", ""))


def _figures(case: Reading, row: TableRow) -> list[Reading]:
    found = []
    for heading, cell in () if row.problem else row.cells.items():
        if rate := _RATE.fullmatch(heading):
            unit = f"{rate[1].upper()}{rate[2]}B/s"
            found.append(case.measured(row.place, cell, unit, metric="bandwidth"))
        elif time := _TIME.fullmatch(heading):
            found.append(case.measured(row.place, cell, "s", metric=_TIMES[time[1]]))
    return found or [case.failed(f"{row.place}: {row.problem or 'it has no bandwidth'}")]


FORMAT = Format(
    read=read,
    expects="its table of Copy, Mul, Add, Triad and Dot, as text or with --csv",
    looks_like=(r"^BabelStream\s*$|^Function +\w+/s|^\W?function\W+num_times",),
    metrics=("bandwidth", *dict.fromkeys(_TIMES.values())),
    usual=("bandwidth",),
)
