"""`go test -bench`, also with `-v`, `-count` and `-json`."""

import re
from collections.abc import Iterator, Sequence

from msgspec import structs

from steadybench.formats.case_flags import CaseFlags, Command, Length, literal
from steadybench.formats.cut_off import cut_off, incomplete
from steadybench.formats.identity import pooled, typed
from steadybench.formats.json_text import find_objects
from steadybench.formats.numbers import as_text, quoted
from steadybench.formats.reading import Output, Reading, failure, skip
from steadybench.formats.traits import Format
from steadybench.model.benchmark import Interpretation

TIME = "ns/op"
_NAME = re.compile(r"Benchmark(?![a-z])\S*+")
_VALUE = re.compile(r"[-+]?(?:[\d.]\S*+|NaN|Inf)")
_UNIT = re.compile(r"\S*[A-Za-z/%]\S*+")
_USUAL_UNITS = (TIME, "MB/s", "B/op", "allocs/op")
_MOST_WORDS = 500  # of one line's figures
_STOPPED = re.compile(r"--- (FAIL|SKIP): (Benchmark\S*+)")
_LOGGED = re.compile(r"\.go:\d++: (.*)")
_FACT = re.compile(r"(pkg|cpu|goos|goarch): (.*)")
_END = re.compile(r"(ok|FAIL)\s++(\S++)\s++(\[.*\]|[\d.]++s|\(cached\)).*")
_BETTER = re.compile(r"Unit (\S++) .*?\bbetter=(higher|lower)")
_THREADS = re.compile(r"-\d++$")


def read(output: Output, how: Interpretation) -> list[Reading]:
    return pooled(reading for text in _streams(output) for reading in _from_text(text))


def _streams(output: Output) -> list[Output]:
    """With -json, each package's text comes in pieces, and the packages take turns."""
    pieces: dict[str, list[str]] = {}
    running: set[str] = set()
    for event in find_objects(output.text, output.source, "Action"):
        package, action = as_text(event.get("Package")), event.get("Action")
        if isinstance(text := event.get("Output"), str):
            pieces.setdefault(package, []).append(text)
        if action == "start":
            running.add(package)
        elif action in ("pass", "fail", "skip") and "Test" not in event:
            running.discard(package)
    if running:
        cut_off(output, f"the package {quoted(min(running))} has no outcome")
    return [structs.replace(output, text="".join(texts)) for texts in pieces.values()] or [output]


class _Package:
    """Reads a package's lines. What a benchmark prints may stand anywhere among its own."""

    def __init__(self, output: Output, lines: list[tuple[int, str]]) -> None:
        self._output, self._lines = output, lines
        self.readings: list[Reading] = []
        self.name = ""  # of the benchmark that is running
        self.is_due = False  # its line has begun, so figures must follow

    def read(self, index: int) -> None:
        number, line = self._lines[index]
        place = f"{self._output.source}:{number}"
        if stopped := _STOPPED.search(line):
            outcome = Reading.failed if stopped[1] == "FAIL" else Reading.skipped
            self._end(outcome(Reading(label=stopped[2]), self._logged(index) or stopped[0]))
            return
        count, figures = _figures_in(line)
        name = _name_in(line, has_figures=bool(figures))
        if name and (name != line or not self.is_due):
            self.close()
            self.name, self.is_due = name, name != line  # with -v, it is first announced alone
        is_plain = name and "\t" not in line
        is_result = figures and self.name and (TIME in figures or f"{count}\t" in line or is_plain)
        if number == self._output.unended_line and self.is_due and _is_cut(figures):
            self._end(failure(self.name, incomplete(self._output, number, line)))
        elif is_result and count == "0":  # it skipped itself after its first iteration
            self._end(skip(self.name, self._logged(index) or "it made no iteration"))
        elif is_result:
            cases = ((Reading(label=self.name, metric=unit), unit) for unit in figures)
            self._end(*(c.measured(place, figures[u], u, samples=[figures[u]]) for c, u in cases))
        elif line.startswith("panic: "):
            self._end(failure(self.name or None, line))
        elif line in ("PASS", "FAIL"):
            self.close()

    def close(self) -> None:
        """A benchmark whose line began and gave nothing must not vanish."""
        self._end(*[failure(self.name, "no figures follow its name")] * self.is_due)

    def fail(self, package: str, line: str) -> None:
        if self.name:
            self._end(failure(self.name, f"the program ended within it: {quoted(line)}"))
        elif all(reading.status != "failed" for reading in self.readings):
            self._end(failure(package, f"the package failed: {quoted(line)}"))

    def _end(self, *readings: Reading) -> None:
        self.readings += readings
        self.name, self.is_due = "", False

    def _logged(self, index: int) -> str | None:
        """Its log follows its outcome, or with -v comes before."""
        after = self._lines[index + 1 : index + 3]
        after = after[1:] if after and after[0][1].startswith("--- BENCH") else after[:1]
        near = (_LOGGED.search(text) for _, text in (*after, *self._lines[index - 1 : index]))
        return next((logged[1] for logged in near if logged), None)


def _name_in(line: str, *, has_figures: bool) -> str:
    """A name is followed by a tab or by its figures, or has a line of its own."""
    before, tab, _ = line.partition("\t")
    found = _NAME.search(before) if "Benchmark" in before and not _LOGGED.search(before) else None
    if found and (found[0] == line or has_figures or (tab and not before[found.end() :].strip())):
        return found[0]
    return ""


def _figures_in(line: str) -> tuple[str, dict[str, str]]:
    """The iterations, and the values by their units. They are sought from the line's end."""
    words, pairs = line.rsplit(maxsplit=_MOST_WORDS), []
    while len(words) > 2 and _VALUE.fullmatch(words[-2]) and _UNIT.fullmatch(words[-1][:200]):
        pairs.append((words.pop(), words.pop()))
    return (words[-1], dict(reversed(pairs))) if words[-1][-1].isdigit() else ("", {})


def _is_cut(figures: dict[str, str]) -> bool:
    last = next(reversed(figures), "")
    return last not in _USUAL_UNITS and any(unit.startswith(last) for unit in _USUAL_UNITS)


def _from_text(output: Output) -> Iterator[Reading]:
    facts: dict[str, str] = {}
    directions = {unit: way == "lower" for unit, way in _BETTER.findall(output.text)}
    lines = list(output.lines())
    package = _Package(output, lines)
    for index, (_, line) in enumerate(lines):
        fact, end = not package.is_due and _FACT.fullmatch(line), _END.fullmatch(line)
        if not (fact or end):
            package.read(index)
            continue
        if end and end[1] == "FAIL":
            package.fail(end[2], line)
        package.close()
        # Before Go 1.9, only a package's last line names it.
        known = ({"pkg": end[2]} if end else {}) | facts
        yield from _of_package(package.readings, known, directions)
        package = _Package(output, lines)
        facts = facts | {fact[1]: fact[2]} if fact else {}
    if package.is_due:
        cut_off(output, f"no figures follow {quoted(package.name)}")
    package.close()
    yield from _of_package(package.readings, facts, directions)


def _ancestors(name: str) -> list[str]:
    return [name[: slash.start()] for slash in re.finditer("/", name[:1000])]


def _without_echoes(readings: list[Reading]) -> list[Reading]:
    """A benchmark fails when a part of it does, which says nothing new."""
    stopped = (reading.label or "" for reading in readings if reading.status == "failed")
    echoes = {parent for name in stopped for parent in _ancestors(name)}
    return [reading for reading in readings if reading.metric or reading.label not in echoes]


def _of_package(
    readings: list[Reading], facts: dict[str, str], directions: dict[str, bool]
) -> Iterator[Reading]:
    """A name ends in its number of threads, except when it stops before it is timed."""
    timed = (_THREADS.search(reading.label or "") for reading in readings if reading.metric)
    endings = {found[0] if found else "" for found in timed}
    ending = endings.pop() if len(endings) == 1 else ""
    package = f" pkg={facts['pkg']}" if "pkg" in facts else ""
    settings = {key: facts[key] for key in ("goos", "goarch") if key in facts}
    for reading in _without_echoes(readings):
        if not (name := reading.label) or not name.startswith("Benchmark"):
            yield reading
            continue
        name += "" if name.endswith(ending) else ending
        stem = _THREADS.sub("", name)
        parameters = dict(part.split("=", 1) for part in stem.split("/")[1:] if "=" in part)
        sweep = re.sub(r"=[^/]*+", "", stem) + name[len(stem) :] + package
        yield structs.replace(
            reading,
            label=name + package,
            lower_is_better=directions.get(reading.metric),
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
    looks_like=(r"^Benchmark\S*+\s++\d++\s++\S++ \S+/|^goarch: ", r'"Output" ?: ?"Benchmark'),
    metrics=(TIME,),
    usual=(TIME,),
    any_metric=True,
    has_samples=True,
    times_itself=True,
    case_flags=CaseFlags(_only, _lasting, lambda label: label.partition(" ")[0], usual=1.0),
)
