"""A program's output as results."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from steadybench.formats.complaints import complaint_in
from steadybench.formats.interpret import UNDECODED, interpreted
from steadybench.formats.limits import MAX_RESULTS, check_results, check_size, read_limited
from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Output
from steadybench.formats.registry import READERS, format_named
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Benchmark
from steadybench.model.errors import FormatError
from steadybench.model.result import Key, Result
from steadybench.model.text import without_colour


def reader_for(name: str, metric: str | None = None) -> Format:
    reader = format_named(name, READERS)
    if metric and not reader.any_metric and metric not in reader.metrics:
        metrics = ", ".join(reader.metrics)
        choices = f"has the metrics {metrics}" if metrics else "has one metric"
        raise FormatError(f"the format {name!r} {choices}; {metric!r} cannot be chosen")
    return reader


def text_of(path: Path) -> str:
    return read_limited(path).decode("utf-8-sig", errors="replace")


def read_output(benchmark: Benchmark, text: str, source: str, log: str = "") -> list[Result]:
    """The outcomes of one launch. `log` is the end of both its streams.

    A bad record is a failed result. Output with no record at all, or with a label twice, is a
    FormatError. The list is empty only if the benchmark's `keep` matches no label.
    """
    reader = reader_for(benchmark.interpretation.format, benchmark.interpretation.metric)
    check_size(len(text), source)
    if text.startswith(UNDECODED * 2) and "\0" in text:
        raise FormatError(f"{source}: not UTF-8 text; save it as UTF-8")
    output = Output(_plain(text), source, _plain(log))
    readings = list(islice(reader.read(output, benchmark.interpretation), MAX_RESULTS + 1))
    check_results(len(readings), source)
    if not readings:
        cause = complaint_in(output.log) or complaint_in(output.text)
        found = f"it says: {cause}" if cause else f"expected {reader.expects}"
        empty = "" if cause or text.strip() else ", it is empty"
        raise FormatError(f"{source}: no results{empty}; {found}")
    results = _distinct((interpreted(benchmark, reading, source) for reading in readings), source)
    if benchmark.interpretation.keep is None:
        return results
    keep = re.compile(benchmark.interpretation.keep)
    return [
        result
        for result in results
        if keep.search(result.label) or (result.status == "failed" and not result.benchmark)
    ]


def salvage(benchmark: Benchmark, text: str, source: str, log: str = "") -> list[Result]:
    """The results that a launch finished before it failed."""
    try:
        results = read_output(benchmark, text, source, log)
    except FormatError:
        return []
    separate = format_named(benchmark.interpretation.format).separate
    return [result for result in results if result.benchmark and separate]


def failure_in(benchmark: Benchmark, text: str) -> str | None:
    """The program's own reason, for a launch that exited with an error."""
    return complaint_in(_plain(text))


def _plain(text: str) -> str:
    text = without_colour(text.replace("\ufeff", ""))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _distinct(results: Iterable[Result], source: str) -> list[Result]:
    seen: dict[Key, Result] = {}
    for result in results:
        other = seen.setdefault(result.key, result)
        if other is not result and not other.status == result.status == "failed":
            raise FormatError(
                f"{source}: two results are labelled {quoted(result.label)}; "
                "give each a name of its own"
            )
    return list(seen.values())
