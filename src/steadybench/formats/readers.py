"""A program's output as results. To add a format, write its module and give it a line here."""

import re
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from steadybench.formats import (
    benchdnn,
    compute_benchmarks,
    google_benchmark,
    gromacs,
    hyperfine,
    jsonl,
    llama_bench,
    pytest_benchmark,
    pytorch,
    regex,
    sycl_bench,
    upstream,
)
from steadybench.formats.complaints import complaint_in
from steadybench.formats.interpret import UNDECODED, interpreted
from steadybench.formats.limits import MAX_RESULTS, check_results, check_size, read_limited
from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Output, Reading
from steadybench.model.benchmark import Benchmark, Interpretation
from steadybench.model.errors import FormatError, nearest
from steadybench.model.result import Key, Result
from steadybench.model.text import without_colour


class Reader(NamedTuple):
    read: Callable[[Output, Interpretation], Iterable[Reading]]
    expects: str  # ends the sentence "no results; expected ..."
    metrics: tuple[str, ...] | None = ()  # None: any name
    separate: bool = True  # a result that was printed stands, even if the program fails later


def _read_upstream(output: Output, how: Interpretation) -> Iterable[Reading]:
    shared = [name for name in Reading.__struct_fields__ if name != "fields"]
    for result in upstream.decode(output.text.encode(errors="replace"), output.source).results:
        yield Reading(**{name: getattr(result, name) for name in shared})


READERS = {
    "regex": Reader(regex.read, "a match of the pattern", separate=False),
    "jsonl": Reader(jsonl.read, 'lines like {"label": "copy", "value": 1.5, "unit": "ms"}'),
    "compute-benchmarks": Reader(
        compute_benchmarks.read, "a row for a test case", compute_benchmarks.METRICS
    ),
    "google-benchmark": Reader(
        google_benchmark.read, "benchmarks, with --benchmark_format=json or csv", None
    ),
    "hyperfine": Reader(hyperfine.read, "the file of --export-json", hyperfine.METRICS),
    "pytest-benchmark": Reader(
        pytest_benchmark.read, "the file of --benchmark-json", pytest_benchmark.METRICS
    ),
    "llama-bench": Reader(llama_bench.read, "tests, with --output csv, json, jsonl or md"),
    "sycl-bench": Reader(sycl_bench.read, "the file of --output", sycl_bench.METRICS),
    "gromacs": Reader(
        gromacs.read,
        "the lines 'Time:' and 'Performance:' that end a simulation's log",
        gromacs.METRICS,
        separate=False,
    ),
    "benchdnn": Reader(benchdnn.read, "the output of --mode=P", benchdnn.METRICS, separate=False),
    "umf": Reader(google_benchmark.read_umf, "benchmarks, with --benchmark_format=csv or json"),
    "pytorch": Reader(pytorch.read, "a JSON object with numbers", separate=False),
    "sycl-perf": Reader(jsonl.read_sycl_perf, "lines that start with PERF_RESULT"),
    "upstream": Reader(_read_upstream, "a run with results", separate=False),
}


def reader_for(name: str, metric: str | None = None) -> Reader:
    if name not in READERS:
        advice = nearest(name, READERS) or f"; there are {', '.join(READERS)}"
        raise FormatError(f"no format is named {name!r}{advice}")
    metrics = READERS[name].metrics
    if metric and metrics is not None and metric not in metrics:
        choices = f"has the metrics {', '.join(metrics)}" if metrics else "has one metric"
        raise FormatError(f"the format {name!r} {choices}; {metric!r} cannot be chosen")
    return READERS[name]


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
    return (
        [r for r in results if r.benchmark]
        if READERS[benchmark.interpretation.format].separate
        else []
    )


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
