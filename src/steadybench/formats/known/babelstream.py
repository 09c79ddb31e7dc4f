"""BabelStream, as text or with `--csv`, of versions 3 to 5."""

import re
from collections.abc import Iterator

from steadybench.formats.identity import pooled, subject
from steadybench.formats.numbers import optional_number, quoted
from steadybench.formats.reading import Output, Reading
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.units import conversion

_TIMES = {"min_time": "min", "max_time": "max", "average_time": "av"}  # how their headings begin
_RATE = re.compile(r"(?:max_)?([kmgt])(i?)b(?:ytes)?(?:/s|/sec|_per_sec)")
_KERNELS = {"copy", "mul", "add", "triad", "dot", "nstream", "scan"}
_FACT = re.compile(r"(Implementation|Precision|Array size|Number of elements): *+(.+)")
_DEVICE = re.compile(r"Using \S++ device:? (.+)")
_TRIAD_ONLY = re.compile(r"Bandwidth \((\w++/s)\): *+(\S++)")
_INVALID = re.compile(r"^(?:Validation failed|FAILED validation).*", re.MULTILINE)
# A bandwidth of 10 TB/s fills its column, and runs into the next.
_JOINED = re.compile(r"(?<=\d{8}\.\d{3})(?=\d{1,3}\.\d{5})")
_BYTES = {"double": 8, "float": 4}
_USUAL_ELEMENTS = 2**25


def read(output: Output, how: Interpretation) -> list[Reading]:
    return pooled(_readings(output))


def _readings(output: Output) -> Iterator[Reading]:
    """A wrong result is told before the table, on standard error, and may not fail the program."""
    facts: dict[str, str] = {}
    header: list[str] = []
    invalid = _INVALID.search(output.log)
    is_printed = False
    for number, line in output.lines():
        place = f"{output.source}:{number}"
        plain = _JOINED.sub(" ", line[:1000]).replace("(sec)", "").replace('"', "")
        separator = next(
            (mark for mark in ";\t" if mark in plain), "," if _has_commas(plain) else None
        )
        cells = [cell.strip() for cell in plain.strip(",;").split(separator)] or [""]
        if line == "BabelStream" or (is_printed and cells[0].lower() in ("function", "phase")):
            invalid = _INVALID.search(output.log) if is_printed else invalid
            facts, is_printed = {} if line == "BabelStream" else facts, False
        if fact := _FACT.fullmatch(line):
            facts[fact[1]] = fact[2]
        elif device := _DEVICE.fullmatch(line):
            facts["device"] = device[1]
        elif found := _INVALID.match(line):
            invalid, is_printed = found, False
        elif cells[0].lower() == "function":
            header = [cell.lower() for cell in cells]
        elif triad := _TRIAD_ONLY.fullmatch(line):
            reading = _case("Triad", facts).measured(place, triad[2], triad[1], metric="bandwidth")
            yield reading.failed(invalid[0]) if invalid else reading
        elif header and cells[0].lower() in _KERNELS:
            row, is_printed = dict(zip(header, cells, strict=False)), True
            case = _case(cells[0], facts | row)
            if invalid or len(cells) != len(header):
                yield case.failed(invalid[0] if invalid else f"{place}: not a row: {quoted(line)}")
            else:
                yield from _figures(case, place, row)


def _has_commas(line: str) -> bool:
    """Whether they divide it. In the aligned table, one would be a locale's decimal mark."""
    return bool(re.match(r"\w++ *+,", line))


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


def _figures(case: Reading, place: str, row: dict[str, str]) -> Iterator[Reading]:
    for heading, cell in row.items():
        if rate := _RATE.fullmatch(heading):
            unit = f"{rate[1].upper()}{rate[2]}B/s"
            yield case.measured(place, cell, unit, metric="bandwidth")
        elif metric := next((m for m, start in _TIMES.items() if heading.startswith(start)), None):
            yield case.measured(place, cell, "s", metric=metric)


FORMAT = Format(
    read=read,
    expects="its table of Copy, Mul, Add, Triad and Dot, as text or with --csv",
    looks_like=(r"^BabelStream\s*$|^Function +\w+/s|^\W?function\W+num_times",),
    metrics=("bandwidth", *_TIMES),
    usual=("bandwidth",),
)
