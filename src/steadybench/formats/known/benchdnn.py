"""oneDNN's benchdnn with `--mode=P`: the sum of its problems' times."""

import math
import re
from collections.abc import Iterator

from steadybench.formats.cut_off import cut_off
from steadybench.formats.limits import check_results
from steadybench.formats.numbers import parse_number, quoted
from steadybench.formats.reading import Output, Reading, attempt, failure, skip
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError
from steadybench.model.notes.measuring import Interpreting

LABEL = "total time"
# Each has a second name under --perf-template=csv.
_COLUMNS = {"mean": ("%0time%", "avg_time"), "min": ("%-time%", "min_time")}
METRICS = tuple(_COLUMNS)
_TEMPLATE = re.compile(r"Output template: *(.*)|(perf,engine,.*)")
_SUMMARY = re.compile(r"^tests:\d++ .*", re.MULTILINE)
_BAD_PROBLEM = re.compile(r"^\d++:(?:FAILED|UNIMPLEMENTED|INVALID_ARGUMENTS)\b.*", re.MULTILINE)
_BAD_COUNTS = ("failed", "unimplemented", "invalid_arguments")


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    summary = _SUMMARY.search(output.text)
    counts = dict(re.findall(r" (\w++):(\d++)", f" {summary[0][:1000]}")) if summary else {}
    if problem := _BAD_PROBLEM.search(output.text):
        yield failure(LABEL, problem[0])
    elif summary and any(counts.get(name, "0") != "0" for name in _BAD_COUNTS):
        yield failure(LABEL, f"not every problem passed: {summary[0]}")
    elif summary and counts["tests"] == counts.get("skipped") != "0":
        yield skip(LABEL, f"benchdnn skipped every problem: {summary[0]}")
    elif summary:
        yield attempt(LABEL, output.source, _total, output, how.metric or METRICS[0], counts)
    elif "Output template:" in output.text:
        yield failure(LABEL, cut_off(output, "it has no summary, so problems may be missing"))


def _total(output: Output, metric: str, counts: dict[str, str]) -> Reading:
    columns: list[str] = []
    times = []
    for number, line in output.lines():
        if template := _TEMPLATE.match(line):
            columns = (template[1] or template[2] or "").split(",", 1000)
        elif line.startswith("perf,"):
            times.append(_time(line, number, columns, _COLUMNS[metric]))
            check_results(len(times), output.source)
    if not times or not math.isfinite(total := sum(times)):
        raise FormatError("no line starts with 'perf,' and gives a time; is --mode=P set?")
    skipped = counts.get("skipped", "0")
    note = Interpreting.PROBLEMS_SKIPPED(skipped=skipped, count=counts["tests"])
    return Reading(value=total, unit="ms", notes=() if skipped == "0" else (note,))


def _time(line: str, number: int, columns: list[str], names: tuple[str, str]) -> float:
    name = next((name for name in names if name in columns), None)
    if name is None:
        raise FormatError(f"no output template with {names[0]} comes before line {number}")
    cells = line.split(",", len(columns))
    if len(cells) != len(columns):
        raise FormatError(f"line {number} does not fit the output template: {quoted(line)}")
    return parse_number(cells[columns.index(name)])


FORMAT = Format(
    read=read,
    looks_like=(r"^Output template:|^perf,[cg]pu",),
    expects="the output of --mode=P",
    metrics=METRICS,
    separate=False,
    times_itself=True,
)
