"""A program's output as results."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice
from pathlib import Path

from msgspec import structs

from steadybench.formats.checks import metrics_problem
from steadybench.formats.complaints import complaint_in
from steadybench.formats.interpret import UNDECODED, imported, interpreted
from steadybench.formats.limits import MAX_RESULTS, check_results, check_size, read_limited
from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Output, Reading
from steadybench.formats.registry import READERS, format_named
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Benchmark, Interpretation
from steadybench.model.errors import FormatError
from steadybench.model.metrics import MAX_RSS, statistic
from steadybench.model.notes.reading import Interpreting
from steadybench.model.result import Key, Result
from steadybench.model.text import without_colour


def reader_for(name: str, *chosen: str, launched: bool = False) -> Format:
    reader = format_named(name, READERS)
    if problem := metrics_problem(name, chosen, launched=launched):
        raise FormatError(problem)
    return reader


def text_of(path: Path) -> str:
    return read_limited(path).decode("utf-8-sig", errors="replace")


def read_output(benchmark: Benchmark, text: str, source: str, log: str = "") -> list[Result]:
    """The outcomes of one launch. `log` is the end of both its streams.

    A bad record is a failed result. Output with no record at all, or with a label twice, is a
    FormatError. The list is empty only if the benchmark's `keep` matches no label.
    """
    how = benchmark.interpretation
    readings = _readings(how, _output(text, source, log), launched=True)
    results = _distinct((interpreted(benchmark, reading, source) for reading in readings), source)
    if how.keep is None:
        return results
    keep = re.compile(how.keep)
    return [
        result
        for result in results
        if keep.search(result.label) or (result.status == "failed" and not result.benchmark)
    ]


def read_file(how: Interpretation, file: Path, suite: str) -> list[Result]:
    """The same for a file that no launch of ours wrote. Its name labels what has no label."""
    source = str(file)
    readings = _readings(how, _output(text_of(file), source), launched=False)
    return _distinct((imported(how, one, suite, file.stem, source) for one in readings), source)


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


def _output(text: str, source: str, log: str = "") -> Output:
    check_size(len(text), source)
    if text.startswith(UNDECODED * 2) and "\0" in text:
        raise FormatError(f"{source}: not UTF-8 text; save it as UTF-8")
    return Output(_plain(text), source, _plain(log))


def _readings(how: Interpretation, output: Output, *, launched: bool) -> list[Reading]:
    """A reading for each result and metric. A launch's peak memory is the runner's to add."""
    reader = reader_for(how.format, *how.metrics, launched=launched)
    chosen = [metric for metric in how.metrics if not (launched and metric == MAX_RSS)]

    @cache
    def printed(metric: str) -> list[Reading]:
        return _read(reader, output, structs.replace(how, metrics=(metric,) if metric else ()))

    if not chosen:  # with only the peak memory wanted, the program's failures still count
        return [reading for reading in printed("") if not how.metrics or reading.value is None]
    readings: list[Reading] = []
    for metric in chosen:
        if reader.reads(metric):
            found = printed(metric)
        else:
            first = printed(chosen[0]) if reader.reads(chosen[0]) else []
            sampled = first if any(reading.samples for reading in first) else printed("")
            found = [_statistic_of(reading, metric, launched) for reading in sampled]
        readings += [structs.replace(reading, metric=metric) for reading in found]
        check_results(len(readings), output.source)
    return readings


def _read(reader: Format, output: Output, how: Interpretation) -> list[Reading]:
    readings = list(islice(reader.read(output, how), MAX_RESULTS + 1))
    check_results(len(readings), output.source)
    if not readings:
        cause = complaint_in(output.log) or complaint_in(output.text)
        found = f"it says: {cause}" if cause else f"expected {reader.expects}"
        empty = "" if cause or output.text.strip() else ", it is empty"
        raise FormatError(f"{output.source}: no results{empty}; {found}")
    return readings


def _statistic_of(reading: Reading, metric: str, launched: bool) -> Reading:
    if reading.value is None:
        return reading
    if launched and len(reading.samples) < 2:  # then it is taken over the launches
        return structs.replace(reading, statistic=metric)
    if not (reading.samples and (compute := statistic(metric))):
        return reading.failed(Interpreting.NO_SAMPLES(metric=metric))
    value = compute(reading.samples)
    if metric in ("median", "mean"):
        return structs.replace(reading, value=value)
    return structs.replace(reading, value=value, samples=(), stddev=None, mean=None)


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
