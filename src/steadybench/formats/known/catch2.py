"""Catch2 2 and 3, through the console or the XML reporter. Its other reporters omit benchmarks."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from steadybench.formats.case_flags import CaseFlags, Command
from steadybench.formats.identity import numbered
from steadybench.formats.known.catch2_console import Section, sections_in
from steadybench.formats.numbers import optional_number
from steadybench.formats.reading import Output, Reading
from steadybench.formats.traits import Format
from steadybench.formats.xml_text import find_documents
from steadybench.model.benchmark import Interpretation

_FAILURES = ("Expression", "Exception", "FatalErrorCondition", "Failure")
_DEEPEST = 100


def read(output: Output, how: Interpretation) -> list[Reading]:
    documents = find_documents(output, "Catch2TestRun|Catch")
    tests = (test for root in documents for test in root.iter("TestCase"))
    readings = [reading for test in tests for reading in _from_xml(test, output.source)]
    if not documents:
        readings = [reading for section in sections_in(output) for reading in _judged(section)]
    return numbered(readings)


def _judged(section: Section) -> list[Reading]:
    """A section whose assertion fails has timed the wrong thing."""
    path, readings, failed, skipped = section
    if failed:
        kept = readings or [Reading(label=path)]
        return [one if one.status == "failed" else one.failed(failed) for one in kept]
    return readings or ([Reading(label=path).skipped(skipped)] if skipped else [])


def _from_xml(test: Element, source: str) -> list[Reading]:
    """The verdict says whether failed assertions count: a test may be allowed to fail."""
    name, verdict = test.get("name", ""), test.find("OverallResult")
    has_failed = verdict is not None and verdict.get("success") == "false"
    readings = _of_section(test, name, source, _FAILURES * has_failed, _DEEPEST)
    is_unexplained = has_failed and all(reading.status != "failed" for reading in readings)
    return _judged(Section(name, readings, "failed", "")) if is_unexplained else readings


def _of_section(
    section: Element, path: str, source: str, failures: tuple[str, ...], depth: int
) -> list[Reading]:
    def said(*tags: str) -> str:
        nodes = (node for node in section if node.tag in tags and node.get("success") != "true")
        texts = (" ".join("".join(node.itertext()).split()) or node.tag for node in nodes)
        return next(texts, "")

    readings = []
    for node in section:
        label = f"{path}/{node.get('name', '')}"
        if node.tag == "Section" and depth:
            readings += _of_section(node, label, source, failures, depth - 1)
        elif node.tag == "BenchmarkResults":
            readings.append(_benchmark(Reading(label=label), node, source))
    return _judged(Section(path, readings, said(*failures), said("Skip")))


def _benchmark(case: Reading, node: Element, source: str) -> Reading:
    figures = {child.tag: child.get("value", child.get("message")) for child in node}
    if "failed" in figures:
        return case.failed(figures["failed"] or "the benchmark failed")
    deviation = optional_number(figures.get("standardDeviation"))
    return case.measured(source, figures.get("mean"), "ns", stddev=deviation)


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
