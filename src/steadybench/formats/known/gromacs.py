"""`gmx mdrun`: its log file, or its standard error."""

import re
from collections.abc import Iterator

from steadybench.formats.cut_off import cut_off
from steadybench.formats.numbers import optional_number, parse_number, quoted
from steadybench.formats.reading import Output, Reading, attempt, failure
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation
from steadybench.model.errors import FormatError

# "Time:" holds core time, wall time and their ratio.
_FIGURES = {
    "Performance": (re.compile(r"^ *+Performance:[ \t]++(\S++[ \t].*)", re.MULTILINE), "ns/day"),
    "Core time": (re.compile(r"^ *+Time:[ \t]++(\S++[ \t].*)", re.MULTILINE), "s"),
}
METRICS = tuple(_FIGURES)
_DRIFT = re.compile(r"Conserved energy drift:[ \t]*+(\S*+)")
_STOPPED = re.compile(r"^Received the \w+ signal", re.MULTILINE)


def read(output: Output, how: Interpretation) -> Iterator[Reading]:
    text = output.text if _FIGURES["Core time"][0].search(output.text) else output.log
    if not _FIGURES["Core time"][0].search(text):
        return
    problem = _invalid(text, how.max_drift)
    if output.unended_line and not _FIGURES["Performance"][0].search(text):
        problem = cut_off(output, "it ends before the figures of 'Performance:'")
    for label in [how.metric] if how.metric else METRICS:
        if problem:
            yield failure(label, problem)
        else:
            yield attempt(label, output.source, _reading, text, label)


def _invalid(text: str, max_drift: float | None) -> str | None:
    if stopped := _STOPPED.search(text):
        return f"mdrun was stopped early: {stopped[0]}"
    match = _DRIFT.search(text)
    if match is None:
        return None if max_drift is None else "the log has no line 'Conserved energy drift:'"
    drift = optional_number(match[1])
    if drift is None:
        return f"the conserved energy drift is {quoted(match[1])}"
    if max_drift is not None and abs(drift) > max_drift:
        return f"the conserved energy drifted by {drift:g}; at most {max_drift:g} is valid"
    return None


def _reading(text: str, label: str) -> Reading:
    pattern, unit = _FIGURES[label]
    matches = pattern.finditer(text)
    first = next(matches, None)
    if first is None:
        raise FormatError(f"the output ends before {label!r}")
    if next(matches, None):
        raise FormatError("it holds several simulations; give each a log of its own")
    return Reading(value=parse_number(_figure(text, first, unit)), unit=unit)


def _figure(text: str, line: re.Match[str], unit: str) -> str:
    """The line above names the columns. Until version 4.6, two others came before ns/day."""
    above = text[max(line.start() - 400, 0) : line.start()].rstrip().rpartition("\n")[2]
    headings = re.findall(r"\(([^()]++)\)", above)
    column = headings.index(unit) if unit in headings and unit != "s" else 0
    cells = line[1].split()
    if column >= len(cells) or 0 < column == len(cells) - 1 < len(headings) - 1:
        raise FormatError(f"the line is cut off: {quoted(line[0].strip())}")
    return cells[column]


FORMAT = Format(
    read=read,
    looks_like=(r"\(ns/day\)|:-\) GROMACS",),
    expects="the lines 'Time:' and 'Performance:' that end a simulation's log",
    metrics=METRICS,
    keys=("max_drift",),
    separate=False,
)
