"""`go test -bench`, also with `-v`, `-count` and `-json`."""

import re
from collections.abc import Iterator, Sequence

from msgspec import structs

from steadybench.formats.case_flags import CaseFlags, Command, Length, literal
from steadybench.formats.identity import pooled, typed
from steadybench.formats.json_text import find_objects
from steadybench.formats.numbers import as_text, quoted
from steadybench.formats.reading import Output, Reading, failure
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation

_TIME = "ns/op"
_NAME = re.compile(r"Benchmark(?![a-z])\S*+")
_FIGURES = re.compile(r"\d++\s++([-+]?[\d.]\S*+|NaN|[-+]Inf)\s++\S*[A-Za-z/%].*")
_STOPPED = re.compile(r"--- (FAIL|SKIP): (Benchmark\S*+)")
_LOGGED = re.compile(r"\S+\.go:\d++: (.*)")
_FACT = re.compile(r"(pkg|cpu|goos|goarch): (.*)")
_END = re.compile(r"(ok|FAIL)\s++(\S++)\s++(\[.*\]|[\d.]++s|\(cached\)).*")
_BETTER = re.compile(r"Unit (\S++) .*?\bbetter=(higher|lower)")
_THREADS = re.compile(r"-\d++$")


def read(output: Output, how: Interpretation) -> list[Reading]:
    return pooled(reading for text in _streams(output) for reading in _from_text(text))


def _streams(output: Output) -> list[Output]:
    """With -json, each package's text comes in pieces, and the packages take turns."""
    pieces: dict[str, list[str]] = {}
    for event in find_objects(output.text, output.source, "Action"):
        if isinstance(text := event.get("Output"), str):
            pieces.setdefault(as_text(event.get("Package")), []).append(text)
    return [Output("".join(texts), output.source) for texts in pieces.values()] or [output]


def _from_text(output: Output) -> Iterator[Reading]:
    facts: dict[str, str] = {}
    directions = (
        {unit: way == "lower" for unit, way in _BETTER.findall(output.text)}
        if "better=" in output.text
        else {}
    )
    readings: list[Reading] = []
    lines, name = list(output.lines()), ""
    for index, (number, line) in enumerate(lines):
        fact, end = _FACT.fullmatch(line), _END.fullmatch(line)
        if readings and (fact or end):  # before Go 1.9, only a package's last line names it
            yield from _of_package(readings, ({"pkg": end[2]} if end else {}) | facts)
        if end and end[1] == "FAIL" and all(reading.status != "failed" for reading in readings):
            yield failure(end[2], f"the package failed: {quoted(line)}")
        if fact or end:
            readings, name = [], ""
            facts = facts | {fact[1]: fact[2]} if fact else {}
            continue
        rest = line
        if named := _NAME.match(line):  # what a benchmark prints may part it from its figures
            name, rest = named[0], line[named.end() :].strip()
        if stopped := _STOPPED.match(rest):
            around = lines[max(index - 1, 0) : index + 2]  # with -v, its log comes before
            near = (_LOGGED.match(text) for _, text in reversed(around))
            reason = next((logged[1] for logged in near if logged), stopped[0])
            outcome = Reading.failed if stopped[1] == "FAIL" else Reading.skipped
            readings.append(outcome(Reading(label=stopped[2]), reason))
        elif name and _FIGURES.fullmatch(rest) and (named or _TIME in rest):
            readings += _figures(name, rest.split()[1:], f"{output.source}:{number}", directions)
            name = ""
        elif line.startswith("panic: "):
            readings.append(failure(name or None, line))
    yield from _of_package(readings, facts)


def _figures(
    name: str, words: list[str], place: str, directions: dict[str, bool]
) -> Iterator[Reading]:
    for value, unit in zip(words[::2], words[1::2], strict=False):
        case = Reading(label=name, metric=unit, lower_is_better=directions.get(unit))
        yield case.measured(place, value, unit, samples=[value])


def _of_package(readings: list[Reading], facts: dict[str, str]) -> Iterator[Reading]:
    """A name ends in its number of threads, except when it stops before it is timed."""
    names = {reading.label or "" for reading in readings}
    parents = {name.rpartition("/")[0] for name in names}
    endings = {found[0] for name in names if (found := _THREADS.search(name))}
    package = f" pkg={facts['pkg']}" if "pkg" in facts else ""
    settings = {key: facts[key] for key in ("goos", "goarch") if key in facts}
    for reading in readings:
        if not (name := reading.label):
            yield reading
            continue
        if not reading.metric and name in parents:
            continue  # it only repeats the outcome of its part
        if not reading.metric and len(endings) == 1 and not _THREADS.search(name):
            name += next(iter(endings))
        stem = _THREADS.sub("", name)
        parameters = dict(part.split("=", 1) for part in stem.split("/")[1:] if "=" in part)
        sweep = re.sub(r"=[^/]*+", "", stem) + name[len(stem) :] + package
        yield structs.replace(
            reading,
            label=name + package,
            parameters=typed(parameters),
            sweep=sweep if parameters else "",
            settings=settings,
            device=facts.get("cpu", ""),
        )


def _only(command: Command, names: Sequence[str]) -> Command:
    """Each part of a name is matched apart. What looks like its threads may be its own ending."""

    def pattern(name: str) -> str:
        stem = _THREADS.sub("", name)
        parts = [f"^{literal(part)}".replace("]", r"\]") for part in stem.split("/")]
        return "$/".join(parts) + f"({name[len(stem) :]})?$"

    return (*command, "-test.run=^$", f"-test.bench={'|'.join(map(pattern, names))}")


def _lasting(command: Command, length: Length) -> Command:
    return (*command, f"-test.benchtime={length.each}s", f"-test.count={length.repetitions}")


FORMAT = Format(
    read=read,
    expects="lines like 'BenchmarkCopy-8  1000  52.1 ns/op'",
    looks_like=(r"^Benchmark\S*+\s++\d++\s++\S++ \S+/", r'"Output" ?: ?"Benchmark'),
    metrics=(_TIME,),
    usual=(_TIME,),
    any_metric=True,
    has_samples=True,
    times_itself=True,
    case_flags=CaseFlags(_only, _lasting, lambda label: label.partition(" ")[0], usual=1.0),
)
