"""Criterion.rs: what it prints in either style, cargo-criterion's JSON, and the files it keeps."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from pathlib import PurePath

from steadybench.formats.case_flags import CaseFlags, Command, Length, any_of
from steadybench.formats.cut_off import cut_off, incomplete
from steadybench.formats.identity import numbered, pooled
from steadybench.formats.json_text import find_objects, object_in, objects_in
from steadybench.formats.numbers import as_text, optional_number, quoted
from steadybench.formats.reading import Output, Reading, Record, failure
from steadybench.formats.tables import rows_under
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation

# The estimate stands between its bounds. A change since the last run has no unit but "%".
_ESTIMATE = re.compile(r"(.*?) ?(time|thrpt): \[[^ %]++ \S++ ([^ %]++) (\S++) [^ %]++ [^ \]]++\]")
# libtest's style. It groups thousands with commas in every locale.
_TEST = re.compile(r"test (.+?) \.\.\.")
_BENCH = re.compile(r"bench: ++(\S++) (\S+)/iter ")
_GROUPED = re.compile(r"\d{1,3}(?:,\d{3})++(?:\.\d++)?")
_STARTED = re.compile(r"Benchmarking (.+?)(: (?:Warming up|Collecting|Analyzing).*)?")
_UNFINISHED = re.compile(r"(?:time|thrpt): \[[^\]]*+$|\.\.\. bench:")
_PANIC = re.compile(r"^thread '[^']*+' .{0,40}?panicked at .*(?:\n(?!note:).+)?", re.MULTILINE)
_RATES = {"bytes": "B/s", "elements": "elem/s", "bits": "b/s"}


def read(output: Output, how: Interpretation) -> list[Reading]:
    documents = find_objects(output.text, output.source, "typical|median_abs_dev")
    documents = [one for one in documents if one.get("reason") != "group-complete"]
    readings = [reading for one in documents for reading in _from_json(one, output.source)]
    return numbered(readings or _from_samples(output) or _from_text(output))


def _from_json(document: Record, source: str) -> Iterator[Reading]:
    """A message of cargo-criterion, or an estimates.json, which has no name and is in ns."""
    typical = object_in(document.get("typical") or document.get("slope") or document.get("mean"))
    times, counts = document.get("measured_values"), document.get("iteration_count")
    pairs = (
        zip(times, counts, strict=False)
        if isinstance(times, list) and isinstance(counts, list)
        else ()
    )
    case = Reading(label=as_text(document.get("id")) or None)
    time = case.measured(
        source,
        typical.get("estimate", typical.get("point_estimate")),
        as_text(typical.get("unit")) or "ns",
        samples=[_each(total, count) for total, count in pairs],
        metric="time",
    )
    yield time
    for work in objects_in(document.get("throughput"))[:1]:
        amount, unit = optional_number(work.get("per_iteration")), as_text(work.get("unit"))
        if amount and time.value and time.unit == "ns":
            rate = amount / time.value * 1e9
            yield case.measured(source, rate, _RATES.get(unit, f"{unit}/s"), metric="throughput")


def _each(total: object, count: object) -> object:
    """The time of one iteration, or else what stands in the way of it."""
    time, iterations = optional_number(total), optional_number(count)
    return total if time is None else time / iterations if iterations else f"{total} / {count}"


def _from_samples(output: Output) -> list[Reading]:
    """A raw.csv has a row for each sample."""
    readings = []
    for row in rows_under(output, ("group", "iteration_count", "sample_measured_value")):
        parts = (row.cells.get(key) for key in ("group", "function", "value"))
        case = Reading(label="/".join(filter(None, parts)), metric="time")
        each = _each(row.cells.get("sample_measured_value"), row.cells.get("iteration_count"))
        reading = case.measured(row.place, each, row.cells.get("unit", ""))
        readings.append(reading.failed(f"{row.place}: {row.problem}") if row.problem else reading)
    return pooled(readings)


def _from_text(output: Output) -> list[Reading]:
    readings: list[Reading] = []
    begun: dict[str, None] = {}  # in order
    previous, name, started, tested = "", None, None, None
    for number, whole_line in output.lines():
        line, place = " ".join(whole_line[:2000].split()), f"{output.source}:{number}"
        if test := _TEST.match(line):  # what it prints comes between its name and its time
            tested = test[1]
        if estimate := _ESTIMATE.fullmatch(line):
            metric = "time" if estimate[2] == "time" else "throughput"
            if metric == "time":  # a long name has a line of its own
                printed = estimate[1] or started or previous
                name, started = started if started and printed.endswith(started) else printed, None
            if name:
                case = Reading(label=name, metric=metric)
                readings.append(case.measured(place, estimate[3], estimate[4]))
        elif tested and (bench := _BENCH.search(whole_line[-200:])):
            value = bench[1].replace(",", "") if _GROUPED.fullmatch(bench[1]) else bench[1]
            readings.append(Reading(label=tested, metric="time").measured(place, value, bench[2]))
            tested = None
        elif start := _STARTED.fullmatch(line):
            started = start[1]
            begun |= {start[1]: None} if start[2] else {}
        elif number == output.unended_line and _UNFINISHED.search(line):
            readings.append(failure(None, incomplete(output, number, line)))
        previous = line
    if panic := _PANIC.search(output.text):
        readings.append(failure(started, " ".join(panic[0].split())))
    elif started and started in begun.keys() - {reading.label for reading in readings}:
        readings.append(failure(started, cut_off(output, f"{quoted(started)} has no time")))
    ended = {reading.label for reading in readings}
    return readings + [failure(one, "no time was printed") for one in begun if one not in ended]


def _with(command: Command, *arguments: str) -> Command:
    is_cargo = PurePath(command[0]).name == "cargo"
    return (*command, *["--"] * (is_cargo and "--" not in command), *arguments)


def _lasting(command: Command, length: Length) -> Command:
    """It refuses a flag that is given twice. It always takes ten samples or more."""
    flags = {
        "--warm-up-time": f"{length.seconds / 4:.6f}",
        "--measurement-time": f"{length.seconds:.6f}",
        "--sample-size": "10",
        "--nresamples": "1001",  # it warns of fewer
    }
    kept = [
        word
        for before, word in pairwise(("", *command))
        if before not in flags and word.partition("=")[0] not in (*flags, "--noplot", "-n")
    ]
    return _with(tuple(kept), "--noplot", *chain.from_iterable(flags.items()))


FORMAT = Format(
    read=read,
    expects="lines with 'time: [low estimate high]', or cargo-criterion's JSON",
    looks_like=(
        r"\btime: ++\[\S++ \S++ \S++ \S++ \S++ \S+\]| \.\.\. bench: ",
        r'"benchmark-complete"|"median_abs_dev"|sample_measured_value',
    ),
    metrics=("time", "throughput"),
    usual=("time", "throughput"),
    has_samples=True,
    times_itself=True,
    case_flags=CaseFlags(
        lambda command, names: _with(command, any_of(names)), _lasting, shortest=0.02, usual=5.0
    ),
)
