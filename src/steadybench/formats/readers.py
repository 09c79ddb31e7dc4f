"""A program's output as results."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from unicodedata import normalize

from msgspec import structs

from steadybench.formats.checks import metrics_problem
from steadybench.formats.complaints import complaint_in
from steadybench.formats.figures import chosen_readings
from steadybench.formats.interpret import UNDECODED, imported, interpreted
from steadybench.formats.limits import check_size, read_limited
from steadybench.formats.numbers import quoted
from steadybench.formats.reading import Output, Reading, Snapshot
from steadybench.formats.registry import READERS, format_named
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Benchmark, Interpretation
from steadybench.model.errors import FormatError, InputError
from steadybench.model.result import Key, Result
from steadybench.model.text import without_colour

_RECOGNISED_WITHIN = 2**15  # characters


def reader_for(name: str, *chosen: str, launched: bool = False) -> Format:
    reader = format_named(name, READERS)
    if problem := metrics_problem(name, chosen, launched=launched):
        raise FormatError(problem)
    return reader


def text_of(path: Path) -> str:
    return read_limited(path).decode("utf-8-sig", errors="replace")


def output_in(file: Path) -> Output:
    return output_of(text_of(file), str(file))


def read_output(
    benchmark: Benchmark, text: str, source: str, log: str = "", *, is_partial: bool = False
) -> list[Result]:
    """The outcomes of one launch. `log` is the end of both its streams.

    A bad record is a failed result. Output with no record at all, with a label twice, or that is
    cut off is a FormatError. The list is empty only if the benchmark's `keep` matches no label.
    """
    how = benchmark.interpretation
    reader = reader_for(how.format, *how.metrics, launched=True)
    output = structs.replace(output_of(text, source, log), is_partial=is_partial)
    how, readings = chosen_readings(reader, how, output, launched=True)
    benchmark = structs.replace(benchmark, interpretation=how)
    results = _distinct((interpreted(benchmark, reading, source) for reading in readings), source)
    if how.keep is None:
        return results
    keep = re.compile(how.keep)
    return [
        result
        for result in results
        if keep.search(result.label) or (result.status == "failed" and not result.benchmark)
    ]


def read_saved(how: Interpretation, output: Output, suite: str) -> list[Result]:
    """The same for a file that no launch of ours wrote."""
    reader = reader_for(how.format, *how.metrics)
    how, readings = chosen_readings(reader, how, output, launched=False)
    return saved_results(how, readings, suite, output.source)


def saved_results(
    how: Interpretation, readings: Iterable[Reading], suite: str, source: str
) -> list[Result]:
    """The file's name labels what has no label."""
    name = Path(source).stem
    return _distinct((imported(how, one, suite, name, source) for one in readings), source)


def snapshots_in(paths: Sequence[Path], how: Interpretation) -> list[tuple[Path, Snapshot]]:
    """Those of another tool's history, oldest first, each with its file."""
    reader = reader_for(how.format, *how.metrics)
    if reader.history is None:
        return []
    found, others = [], []
    for path in paths:
        files = reader.files_in(path) if reader.files_in and path.is_dir() else [path]
        held = [(f, one) for f in files for one in reader.history(output_in(f))]
        found += [(file, snapshot) for file, snapshot in held if snapshot.readings]
        others += [] if held else [path]
    if others and (found or others[0].is_dir()):
        raise InputError(f"{others[0]}: it holds no history of {how.format}")
    return sorted(found, key=lambda pair: pair[1].date)


def advice_on(files: Sequence[Path]) -> str:
    """What to give as --from. No file is read in a format that was only guessed."""
    found = {file: recognised(file) for file in files}
    likenesses = (
        f"{file} looks like {' or '.join(names) or 'no format that has a mark of its own'}"
        for file, names in found.items()
    )
    shared = [name for name in READERS if all(name in names for names in found.values())]
    advice = f"add --from {shared[0]}" if shared else f"--from takes one of {', '.join(READERS)}"
    return f"{'; '.join(likenesses)}. Nothing was stored: {advice}"


def recognised(path: Path) -> list[str]:
    """The formats that a file looks like, or those whose folder this is."""
    if not path.is_dir():
        return looks_like(output_in(path))
    listers = ((name, format_named(name).files_in) for name in READERS)
    firsts = ((name, files_in(path)[:5]) for name, files_in in listers if files_in)
    return [name for name, files in firsts if any(name in recognised(file) for file in files)]


def looks_like(output: Output) -> list[str]:
    """A format that takes any table is named only if no other is."""
    formats = {name: format_named(name) for name in READERS}
    start = output.text[:_RECOGNISED_WITHIN]
    names = [
        name
        for name, reader in formats.items()
        if any(re.search(mark, start, re.MULTILINE) for mark in reader.looks_like)
    ]
    return [name for name in names if not formats[name].needs] or names


def salvage(benchmark: Benchmark, text: str, source: str, log: str = "") -> list[Result]:
    """The results that a launch finished before it failed."""
    try:
        results = read_output(benchmark, text, source, log, is_partial=True)
    except FormatError:
        return []
    separate = format_named(benchmark.interpretation.format).separate
    return [result for result in results if result.benchmark and separate]


def failure_in(benchmark: Benchmark, text: str) -> str | None:
    """The program's own reason, for a launch that exited with an error."""
    return complaint_in(_plain(text))


def output_of(text: str, source: str, log: str = "") -> Output:
    check_size(len(text), source)
    if text.startswith(UNDECODED * 2) and "\0" in text:
        raise FormatError(f"{source}: not UTF-8 text; save it as UTF-8")
    return Output(_plain(text), source, _plain(log))


def _plain(text: str) -> str:
    text = normalize("NFC", without_colour(text.replace("\ufeff", "").replace("\xa0", " ")))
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
