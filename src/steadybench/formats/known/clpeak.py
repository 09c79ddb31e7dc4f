"""clpeak: what it prints, the XML of version 1, the XML, CSV and JSON of 2, and the JSON of 3."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from steadybench.formats.cut_off import LastCells
from steadybench.formats.identity import numbered, subject
from steadybench.formats.json_text import check_version, find_objects, objects_in
from steadybench.formats.numbers import as_text
from steadybench.formats.reading import Output, Reading, Record, failure
from steadybench.formats.tables import rows_under
from steadybench.formats.traits import Format
from steadybench.formats.xml_text import find_documents
from steadybench.model.benchmark import Interpretation

# Its "gbps" are bytes.
_UNITS = {"gbps": "GB/s", "bps": "B/s"} | {
    unit: unit.upper() for unit in ("gflops", "tflops", "giops", "gops", "tops")
}
_DIRECTIONS = {"lower_is_better": True, "higher_is_better": False}
_RATES = ("gtexels",)  # per second, which the name does not say
_PLACE = re.compile(r"(Backend|Platform|Device)(?: \d++)?: (.*)")
_HEADING = re.compile(r"([A-Za-z][^:]*) \(([A-Za-zµμ/%]{1,12})\)(?: +\(continued\))?")
_FIGURE = re.compile(r"(.+?) ?:(?: (.*))?")
_VALUE = re.compile(r"(\S++)(?: ([A-Za-zµμ/%]++))?(?: +\(was .*)?")
_STATUS = re.compile(r"\[(unsupported|skipped|error)\] ?(.*)")
_UNSUPPORTED = re.compile(r"No (\w++) precision support! Skipped")


class _DeviceHeading(NamedTuple):
    backend: str
    platform: str
    name: str
    ordinal: int  # among those of its name, from 1


class _Devices:
    """A device is known by its name, since the order changes with the flags."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()

    def next(self, backend: object, platform: object, name: object) -> _DeviceHeading:
        key = re.sub("(?i)^opencl$", "", as_text(backend)), as_text(name)
        self._counts[key] += 1
        return _DeviceHeading(key[0], as_text(platform), key[1], self._counts[key])


def read(output: Output, how: Interpretation) -> list[Reading]:
    layouts = (_from_xml, _from_json, _from_csv, _from_text)
    return numbered(next(filter(None, (list(one(output, _Devices())) for one in layouts)), []))


def _reading(device: _DeviceHeading, test: object, entry: Record, place: str) -> Reading:
    title = as_text(test).replace("_", " ")
    name = f"{title[:1].upper()}{title[1:]} {as_text(entry.get('metric'))}".strip()
    which = device.name if device.ordinal == 1 else f"{device.name} #{device.ordinal}"
    case = subject(
        name,
        {"backend": device.backend, "device": which},
        device=device.name,
        settings={"platform": device.platform},
    )
    status, unit = as_text(entry.get("status")).lower() or "ok", as_text(entry.get("unit"))
    if not title:
        return failure(None, f"{place}: it names no test")
    if status != "ok":
        outcome = case.skipped if status in ("unsupported", "skipped") else case.failed
        return outcome(as_text(entry.get("reason")) or status)
    by_unit = False if unit.lower() in _RATES else None
    direction = _DIRECTIONS.get(as_text(entry.get("direction")), by_unit)
    unit = _UNITS.get(unit.lower(), unit)
    return case.measured(place, entry.get("value"), unit, lower_is_better=direction)


def _from_xml(output: Output, devices: _Devices) -> Iterator[Reading]:
    for root in find_documents(output, "clpeak"):
        check_version(output.source, "format_version", root.get("format_version"), ("1", "2"))
        for platform in root:
            for node in [platform] if platform.tag == "run" else platform:
                device = devices.next(
                    node.get("backend") or platform.get("backend"),
                    node.get("platform") or platform.get("name"),
                    node.get("device") or node.get("name"),
                )
                for test in node.findall("category/test") or node:
                    yield from _xml_test(device, test, output.source)


def _xml_test(device: _DeviceHeading, test: Element, source: str) -> Iterator[Reading]:
    for node in list(test) or [test] * bool((test.text or "").strip()):
        metric = "" if node is test else node.get("name", node.tag)
        entry = test.attrib | node.attrib | {"metric": metric, "value": node.text}
        yield _reading(device, test.get("name", test.tag), entry, source)


def _from_json(output: Output, devices: _Devices) -> Iterator[Reading]:
    for document in find_objects(output.text, output.source, "format_version|entries|metric"):
        version = document.get("format_version")
        check_version(output.source, "format_version", version, ("1", "2", "3"))
        entries = [document] if "metric" in document else objects_in(document.get("entries"))
        yield from (_flat(entry, output.source) for entry in entries)
        for node in objects_in(document.get("devices")):
            device = devices.next(node.get("backend"), node.get("platform"), node.get("name"))
            for test in objects_in(node.get("tests")):
                title = f"{as_text(test.get('id'))} {as_text(test.get('variant'))}".strip()
                for entry in objects_in(test.get("metrics")):
                    metric = {"metric": entry.get("id")}
                    yield _reading(device, title, test | entry | metric, output.source)
        if document.get("cancelled") is True:
            yield failure(None, "clpeak was stopped before its last test")


def _flat(entry: Record, place: str) -> Reading:
    device = _Devices().next(entry.get("backend"), entry.get("platform"), entry.get("device"))
    return _reading(device, entry.get("test"), entry, place)


def _from_csv(output: Output, devices: _Devices) -> Iterator[Reading]:
    for row in rows_under(output, ("device", "test", "metric", "value")):
        reading = _flat(row.cells, row.place)
        yield reading.failed(f"{row.place}: {row.problem}") if row.problem else reading


def _from_text(output: Output, devices: _Devices) -> Iterator[Reading]:
    where: dict[str, str] = {}
    device, title, unit, previous = None, "", "", ""
    ends = LastCells(output)
    for number, whole_line in output.lines():
        line, place = " ".join(whole_line[:1000].split()), f"{output.source}:{number}"
        figure = _FIGURE.fullmatch(line)
        if found := _PLACE.fullmatch(line):
            where[found[1]], title, unit = found[2], "", ""
            if found[1] == "Device":
                device = devices.next(where.get("Backend"), where.get("Platform"), found[2])
        elif not device:
            continue
        elif absent := _UNSUPPORTED.fullmatch(line):
            entry = {"status": "unsupported", "reason": line}
            yield _reading(device, f"{absent[1]}-precision compute", entry, place)
        elif line == "Tests skipped" or line.startswith("Build Log"):
            entry = {"status": "error", "reason": previous if title else line}
            yield _reading(device, title or "kernels", entry, place)
        elif _STATUS.fullmatch(line):
            yield _reading(device, title, _entry(line, unit), place)
        elif heading := _HEADING.fullmatch(line):
            title, unit = heading.groups()
        elif figure and figure[1] == "Kernel launch latency":
            yield _reading(device, figure[1], _entry(figure[2] or "", ""), place)
            title = ""
        elif figure and title and " :" in line:
            entry = _entry(figure[2] or "", unit) | {"metric": figure[1]}
            problem = ends.problem(number, figure[2] or "")
            entry |= {"status": "error", "reason": problem} if problem else {}
            yield _reading(device, title, entry, place)
        elif "Backend" in where and ":" not in line and line[0].isalpha() and line[-1] != ".":
            title, unit = line, ""  # each figure has its own unit
        previous = line


def _entry(text: str, unit: str) -> Record:
    if status := _STATUS.fullmatch(text):
        return {"status": status[1], "reason": status[2]}
    value = _VALUE.fullmatch(text)
    return {"value": value[1], "unit": value[2] or unit} if value else {"value": text}


FORMAT = Format(
    read=read,
    expects="what it prints, or its XML, JSON or CSV file",
    looks_like=(
        r'<clpeak\b|"clpeak_version"|^\W?format_version\W+backend',
        r"^ *+(?:Driver version|Compute units|Kernel launch latency) *+:",
    ),
)
