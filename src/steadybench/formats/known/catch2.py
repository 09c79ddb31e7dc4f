"""Catch2 2 and 3, through the console or the XML reporter. Its other reporters omit benchmarks."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from msgspec import structs

from steadybench.formats.case_flags import CaseFlags, Command
from steadybench.formats.identity import numbered
from steadybench.formats.numbers import optional_number
from steadybench.formats.reading import Output, Reading
from steadybench.formats.traits import Format
from steadybench.formats.xml_text import find_documents
from steadybench.model.benchmark import Interpretation
from steadybench.model.units import conversion

_FAILURES = ("Expression", "Exception", "FatalErrorCondition", "Failure")
_DEEPEST = 100
_RULE = re.compile(r"-{20}|\.{20}")
_WIDTH = 79
_TIME = r"(\S++) ([nuµμm]?s|m)"
_FIRST_ROW = re.compile(rf"(.*?) ?(?<!\S)\d++ \d++ {_TIME}")
_ESTIMATE = re.compile(rf"{_TIME} {_TIME} {_TIME}")
_OUTCOME = re.compile(r".*?[:(]\d++\)?: (FAILED|SKIPPED):")


def read(output: Output, how: Interpretation) -> list[Reading]:
    documents = find_documents(output, "Catch2TestRun|Catch")
    tests = (test for root in documents for test in root.iter("TestCase"))
    readings = [reading for test in tests for reading in _from_xml(test, output.source)]
    return numbered(readings if documents else _from_console(output))


def _judged(path: str, readings: list[Reading], failed: str, skipped: str) -> list[Reading]:
    """A test whose assertion fails has timed the wrong thing."""
    if failed:
        kept = readings or [Reading(label=path)]
        return [one if one.status == "failed" else one.failed(failed) for one in kept]
    return readings or ([Reading(label=path).skipped(skipped)] if skipped else [])


def _from_xml(test: Element, source: str) -> list[Reading]:
    def said(*tags: str) -> str:
        nodes = (node for node in test.iter() if node.tag in tags and node.get("success") != "true")
        texts = (" ".join("".join(node.itertext()).split()) or node.tag for node in nodes)
        return next(texts, "")

    name, verdict = test.get("name", ""), test.find("OverallResult")
    failed = verdict is not None and verdict.get("success") == "false"
    readings = list(_benchmarks(test, name, source, _DEEPEST))
    return _judged(name, readings, (said(*_FAILURES) or "failed") if failed else "", said("Skip"))


def _benchmarks(parent: Element, path: str, source: str, depth: int) -> Iterator[Reading]:
    for node in parent:
        case = Reading(label=f"{path}/{node.get('name', '')}")
        if node.tag == "Section" and depth:
            yield from _benchmarks(node, case.label or "", source, depth - 1)
        elif node.tag == "BenchmarkResults":
            figures = {child.tag: child.get("value", child.get("message")) for child in node}
            if "failed" in figures:
                yield case.failed(figures["failed"] or "the benchmark failed")
            else:
                deviation = optional_number(figures.get("standardDeviation"))
                yield case.measured(source, figures.get("mean"), "ns", stddev=deviation)


def _from_console(output: Output) -> Iterator[Reading]:
    """A test's heading stands between two rules, above its place and a line of dots."""
    lines = [(number, line.rstrip()) for number, line in enumerate(output.text.split("\n"), 1)]
    lines = [(number, line[:1000]) for number, line in lines if line]
    rules = [(i, line[0]) for i, (_, line) in enumerate(lines) if _RULE.match(line)]
    headings = [
        (start, end)
        for (start, first), (end, second), (_, third) in zip(
            rules, rules[1:], rules[2:], strict=False
        )
        if first + second + third == "--."
    ]
    for (start, end), (following, _) in zip(
        headings, [*headings[1:], (len(lines), 0)], strict=False
    ):
        path = _path([line for _, line in lines[start + 1 : end]])
        body = [(number, " ".join(line.split())) for number, line in lines[end + 1 : following]]
        said = {"FAILED": "", "SKIPPED": ""}
        for index, (_, line) in enumerate(body):
            if (outcome := _OUTCOME.fullmatch(line)) and not said[outcome[1]]:
                words = (text for _, text in body[index + 1 : index + 4] if text[:3] != "===")
                said[outcome[1]] = " ".join(words) or outcome[1]
        readings = list(_rows(path, body, output.source))
        yield from _judged(path, readings, said["FAILED"], said["SKIPPED"])


def _path(lines: list[str]) -> str:
    """A line continues the last if its first word would not have fitted there."""
    names: list[str] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        if names and (len(previous) + 1 + len(line.split()[0]) > _WIDTH or line[:3] == "   "):
            names[-1] = _joined([names[-1], line.strip()])
        else:
            names.append(line.strip())
    return "/".join(names)


def _joined(pieces: list[str]) -> str:
    """Text wraps at a space, or after one of some marks."""
    return "".join(
        piece if piece[-1] in "/-=" else f"{piece} " for piece in pieces if piece
    ).strip()


def _rows(path: str, body: list[tuple[int, str]], source: str) -> Iterator[Reading]:
    """A name's last line has the counts. The mean and the deviation follow, unless not analysed."""
    name: list[str] = []
    in_table = analysed = False
    for index, (number, line) in enumerate(body):
        place, (before, failed, why) = f"{source}:{number}", line.partition("Benchmark failed (")
        if line.startswith("benchmark name"):
            in_table, analysed = True, not line.endswith("mean")
        elif line.startswith("-" * 20) or _ESTIMATE.fullmatch(line):
            name = []
        elif _OUTCOME.fullmatch(line):
            in_table = False
        elif in_table and failed:
            label, name = f"{path}/{_joined([*name, before.strip()])}", []
            yield Reading(label=label).failed(why.removesuffix(")"))
        elif in_table and (row := _FIRST_ROW.fullmatch(line)):
            case, name = Reading(label=f"{path}/{_joined([*name, row[1]])}"), []
            if analysed:
                yield _estimated(case, place, [text for _, text in body[index + 1 : index + 3]])
            else:
                yield case.measured(place, row[2], _unit(row[3]))
        else:
            name = [*name[-20:], line]


def _estimated(case: Reading, place: str, lines: list[str]) -> Reading:
    mean, deviation, *_ = (*map(_ESTIMATE.fullmatch, lines), None, None)
    if not mean:
        return case.failed(f"{place}: no mean follows this line")
    reading = case.measured(place, mean[1], _unit(mean[2]))
    if deviation and (spread := optional_number(deviation[1])):
        factor = conversion(_unit(deviation[2]), reading.unit) or 0.0
        return structs.replace(reading, stddev=spread * factor)
    return reading


def _unit(printed: str) -> str:
    return "min" if printed == "m" else printed


def _only(command: Command, names: Sequence[str]) -> Command:
    """A test's name may itself have a slash, so each of these is only the start of one."""
    return (*command, ",".join(re.sub(r'[\\,\["~]', r"\\\g<0>", name) + "*" for name in names))


FORMAT = Format(
    read=read,
    expects="benchmarks, with --reporter xml or console",
    looks_like=(r"<Catch2TestRun|<Catch name|^benchmark name +samples",),
    metrics=("mean",),
    times_itself=True,
    # It spends half a second on its clock at each start, so no launch of it is brief.
    case_flags=CaseFlags(_only, name_of=lambda label: label.partition("/")[0]),
)
