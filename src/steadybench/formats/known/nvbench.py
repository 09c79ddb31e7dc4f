"""NVIDIA's nvbench: its JSON of every version, its CSV, and the Markdown that it prints."""

import re
from bisect import bisect
from collections.abc import Iterator

from msgspec import structs

from steadybench.formats.cut_off import cut_off
from steadybench.formats.identity import numbered, subject
from steadybench.formats.json_text import (
    check_version,
    find_objects,
    object_in,
    objects_in,
    objects_under,
)
from steadybench.formats.numbers import as_text, optional_number
from steadybench.formats.reading import Output, Reading, Record
from steadybench.formats.tables import pipe_rows, rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation

# A figure's unit, then its tags in JSON, its names in JSON before 2022, and its headings.
_CPU = "nv/cpu_only/time/cpu/mean", "cpu time"
_BATCH = "nv/batch/time/gpu/mean", "average gpu time (batch)", "batch gpu", "batch time"
_FIGURES = {
    "time": ("s", "nv/cold/time/gpu/mean", "average gpu time (cold)", "gpu time", *_CPU),
    "cpu_time": ("s", "nv/cold/time/cpu/mean", "average cpu time (cold)", *_CPU),
    "batch_time": ("s", *_BATCH),
    "bandwidth": (
        *("B/s", "nv/cold/bw/global/bytes_per_second", "nv/cpu_only/bw/global/bytes_per_second"),
        *("average global memory throughput", "globalmem bw"),
    ),
    "item_rate": (
        *("elem/s", "nv/cold/bw/item_rate", "nv/cpu_only/bw/item_rate"),
        *("element throughput", "elem/s"),
    ),
    **{
        name: ("s", f"nv/cold/time/gpu/{name}", f"nv/cpu_only/time/cpu/{name}")
        for name in ("median", "min", "max")
    },
}
_COLD_TIMES = ("time", "cpu_time", "median", "min", "max")
_NO_COLD_TIME = "it has a batch time but no cold time, as when throttling discards every sample"
_ERROR = "Unexpected error"  # how the skip for an exception begins
_NO_AXIS = re.compile(
    r"benchmark|device|device name|skipped|samples|noise|bwutil|bwpeak|.* \([\w/%]++\)|\(.*\)"
)
_MEASURED = re.compile(r"(\S*?[\d.]|\S++) ?([A-Za-z/]*+)")
_SECTION = re.compile(r"## (?!\[)(.+)|### \[(\d{1,4})\] (.+)")
_LOGGED = re.compile(r"Run: ++(?:\[\d++/\d++\] )?(.+?)(?: \[(.*)\])?|(?:Skip|Fail): ++(.*)")


def read(output: Output, how: Interpretation) -> list[Reading]:
    return numbered(list(_from_json(output)) or list(_from_csv(output)) or _from_markdown(output))


def _case(name: object, index: object, device: object, axes: Record) -> Reading:
    """The axes are sorted, since in CSV their order depends on the benchmarks before."""
    plain = {axis: _plain(as_text(axes[axis])) for axis in sorted(axes)}
    return subject(as_text(name), {"Device": index} | plain, device=as_text(device))


def _plain(text: str) -> str:
    power = re.fullmatch(r"2\^(\d\d?)(?: = \d++)?", text)
    return str(2 ** int(power[1])) if power else text


def _stopped(case: Reading, reason: str) -> Reading:
    return case.failed(reason) if reason.startswith(_ERROR) else case.skipped(reason or "skipped")


def _figures(case: Reading, place: str, summaries: Record) -> Iterator[Reading]:
    """A summary is a number in the figure's unit, or in Markdown a text with its own."""
    values = {
        metric: next((summaries[name] for name in names if as_text(summaries.get(name))), None)
        for metric, (_, *names) in _FIGURES.items()
    }
    if values["time"] is None and values["batch_time"] is None:
        yield case.failed(f"{place}: no time was measured")
        return
    for metric, (unit, *_) in _FIGURES.items():
        if (value := values[metric]) is None:
            if values["time"] is None and metric in _COLD_TIMES:
                yield structs.replace(case, metric=metric).failed(f"{place}: {_NO_COLD_TIME}")
            continue
        if optional_number(value) is None and (cell := _MEASURED.fullmatch(as_text(value))):
            value, printed = cell.groups()
            unit = printed.upper().replace("B", "G") + unit if metric == "item_rate" else printed
        if unit == "B/s" and (number := optional_number(value)):
            value, unit = number / 1e9, "GB/s"
        yield case.measured(place, value, unit, metric=metric)


def _from_json(output: Output) -> Iterator[Reading]:
    for document in find_objects(output.text, output.source, "benchmarks"):
        version = object_in(object_in(object_in(document.get("meta")).get("version")).get("json"))
        check_version(output.source, "its JSON version", version.get("major"), ("0", "1"))
        devices = {as_text(d.get("id")): d.get("name") for d in objects_in(document.get("devices"))}
        for benchmark in objects_under(document, "benchmarks", output.source):
            for state in _states(benchmark.get("states")):
                index, axes = as_text(state.get("device")), _named(state.get("axis_values"), "name")
                axes = {axis: object_in(entry).get("value") for axis, entry in axes.items()}
                case = _case(benchmark.get("name"), index, devices.get(index), axes)
                if state.get("is_skipped"):
                    yield _stopped(case, as_text(state.get("skip_reason")))
                    continue
                summaries = _named(state.get("summaries"), "tag")
                values = {tag.lower(): _value(object_in(one)) for tag, one in summaries.items()}
                yield from _figures(case, output.source, values)


def _states(states: object) -> list[Record]:
    return objects_in(list(states.values()) if isinstance(states, dict) else states)


def _named(items: object, key: str) -> Record:
    """Lists of named things were objects before version 1."""
    return object_in(items) or {as_text(item.get(key)): item for item in objects_in(items)}


def _value(summary: Record) -> object:
    return object_in(_named(summary.get("data", summary), "name").get("value")).get("value")


def _from_csv(output: Output) -> Iterator[Reading]:
    """A benchmark's axes come before "Skipped" only if the table's first row had them."""
    logged = {reading.label: reading for reading in _logged(Output(output.log, ""))[0]}
    summaries: set[str] = set()
    first = None
    for row in rows_under(output, ("benchmark", "device name", "skipped")):
        cells, order = dict.fromkeys(row.headings, "") | row.cells, list(row.headings)
        first = first or cells["benchmark"]
        if cells["benchmark"] == first:
            ends = sorted(map(order.index, ("benchmark", "skipped")))
            summaries |= {name for name in order[: ends[0]] + order[ends[1] :] if cells[name]}
        names = (n for n in cells if n not in summaries and not _NO_AXIS.fullmatch(n))
        axes = {row.headings[name]: cells[name] for name in names}
        case = _case(cells["benchmark"], cells.get("device"), cells.get("device name"), axes)
        if row.problem:
            yield case.failed(f"{row.place}: {row.problem}")
        elif cells.get("skipped", "").lower() == "yes":
            yield _stopped(case, logged.get(case.label, case).reason or "")
        else:
            yield from _figures(case, row.place, {n.rsplit(" (")[0]: v for n, v in cells.items()})


def _logged(output: Output) -> tuple[list[Reading], dict[str, set[str]]]:
    """The states that were skipped, which no table has, and each benchmark's axes."""
    stopped, known, case = [], {}, None
    for match in filter(None, (_LOGGED.fullmatch(line[:2000]) for _, line in output.lines())):
        if match[1]:
            pairs = (pair.partition("=") for pair in re.split(r" (?=[^ =]++=)", match[2] or ""))
            axes = {axis: value for axis, _, value in pairs}
            known[match[1]] = set(axes)
            case = _case(match[1], axes.pop("Device", None), "", axes)
        elif case:
            stopped.append(_stopped(case, match[3]))
            case = None
    return stopped, known


def _from_markdown(output: Output) -> list[Reading]:
    readings, known = _logged(output)
    if known and "# Benchmark Results" not in output.text:
        cut_off(output, "it has its log, and no '# Benchmark Results'")
    starts, sections = [0], [("", "", "")]
    for number, line in output.lines():
        if section := _SECTION.fullmatch(line):
            starts.append(number)
            sections.append((section[1] or sections[-1][0], section[2], section[3]))
    for row in pipe_rows(output):
        name, index, device = sections[bisect(starts, row.number) - 1]
        if not name or "Samples" not in row.header:
            continue
        before = zip(row.header[: row.header.index("Samples")], row.cells, strict=False)
        axes = {
            axis: value
            for axis, value in before
            if (axis.split(" ")[-1] in known[name] if name in known else not value.endswith("B"))
            and not axis.startswith("(")
        }
        case, place = _case(name, index, device, axes), f"{output.source}:{row.number}"
        cells = {
            heading.lower(): cell for heading, cell in zip(row.header, row.cells, strict=False)
        }
        readings += (
            [case.failed(f"{place}: {row.problem}")]
            if row.problem
            else _figures(case, place, cells)
        )
    return readings


FORMAT = Format(
    read=read,
    expects="what it prints, or the file of --json or --csv",
    looks_like=(
        r'"type_config_index"|"sm_version"',
        r"^# Benchmark Results",
        r"Device Name.*Skipped",
    ),
    metrics=tuple(_FIGURES),
    usual=("time", "bandwidth"),
    times_itself=True,
)
