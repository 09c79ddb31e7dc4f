"""A [[benchmark]] table, and the benchmarks that it stands for."""

import re
import shlex
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from steadybench.model import patterns, units
from steadybench.model.benchmark import Benchmark, Criteria, Info, Interpretation, Launch, Proof
from steadybench.model.errors import nearest
from steadybench.suites.matrix import Allowance, Values, combinations, substitute
from steadybench.suites.tables import Table

DEFAULT_SUITE = "config"
FORMATS = (
    *("wall", "regex", "jsonl", "serve", "compute-benchmarks", "google-benchmark", "hyperfine"),
    *("pytest-benchmark", "llama-bench", "sycl-bench", "gromacs", "benchdnn", "upstream"),
    *("umf", "pytorch", "sycl-perf"),
)
# The others give a whole run's time or a mean, and so would count the time spent frozen.
_SLICED_FORMATS = ("regex", "jsonl", "compute-benchmarks")

Name = Annotated[str, Meta(min_length=1)]
Command = str | list[str | int | float]
Variables = dict[str, str | int]
Seconds = Annotated[float, Meta(gt=0, le=1e6)]
Fraction = Annotated[float, Meta(ge=0, le=1e6)]
Version = Annotated[str, Meta(pattern=r"^[0-9]{1,12}(\.[0-9]{1,12})*\Z")]


class BenchmarkTable(Struct, frozen=True, kw_only=True):
    name: Name
    command: Command
    matrix: dict[str, Any] = {}
    suite: Name | None = None
    group: str = ""
    tags: tuple[str, ...] = ()
    description: str = ""
    notes: str = ""
    unstable: str = ""
    display_name: str = ""
    range_min: Annotated[float, Meta(ge=-1e30, le=1e30)] | None = None
    env: Variables = {}
    cwd: str = "."
    prepare: tuple[Command, ...] = ()
    timeout: Seconds | None = None
    format: str = "wall"
    output: Name | None = None
    pattern: str | None = None
    last_match: bool = False
    scale: Annotated[float, Meta(gt=0, le=1e30)] = 1.0
    label: Name | None = None
    metric: Name | None = None
    max_drift: Fraction | None = None
    unit: str | None = None
    lower_is_better: bool | None = None
    threshold: Fraction | None = None
    spread: Fraction | None = None
    slice: bool | None = None
    former_labels: tuple[str, ...] = ()
    min_driver: Version | None = None


_PARTS = (Launch, Interpretation, Criteria, Proof)
_BENCHMARK_KEYS = {key for part in _PARTS for key in part.__struct_fields__} & set(
    BenchmarkTable.__struct_fields__
)
_INFO_KEYS = set(BenchmarkTable.__struct_fields__) & set(Info.__struct_fields__)


def expand(
    table: Table, entry: BenchmarkTable, allowance: Allowance
) -> list[tuple[Values, Benchmark]]:
    """A benchmark for each combination of the matrix, beside that combination."""
    template, expanded = _template(table, entry), []
    for values in combinations(table, entry.matrix, allowance):
        benchmark = filled(template, values)
        _check_pattern(table, benchmark.interpretation.pattern)
        _check_words(table, benchmark)
        if benchmark.launch.slice and (problem := slice_problem(benchmark)):
            raise table.error(problem, "slice")
        if not benchmark.suite:
            suite = benchmark.name if prints_labels(benchmark) else DEFAULT_SUITE
            benchmark = replace(benchmark, suite=suite)
        expanded.append((values, benchmark))
    return expanded


def prints_labels(benchmark: Benchmark) -> bool:
    """Whether its results are labelled by the program, so that they are unknown until it runs."""
    how = benchmark.interpretation
    if how.format == "wall" or how.case is not None:
        return False
    if how.format == "regex":
        return "label" in re.compile(how.pattern or "").groupindex
    return how.label != benchmark.name


def filled(benchmark: Benchmark, values: Values) -> Benchmark:
    """`benchmark` with the values in place of their names, wherever it holds text."""

    def text(template: str) -> str:
        return substitute(template, values)

    def texts(templates: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(text, templates))

    if not values:
        return benchmark
    info, how = benchmark.info, benchmark.interpretation
    return benchmark.changed(
        suite=text(benchmark.suite),
        name=text(benchmark.name),
        launch=filled_launch(benchmark.launch, values),
        info=replace(
            info,
            group=text(info.group),
            tags=texts(info.tags),
            display_name=text(info.display_name),
            description=text(info.description),
        ),
        output=how.output and text(how.output),
        pattern=how.pattern
        and substitute(how.pattern, {k: re.escape(v) for k, v in values.items()}),
        metrics=texts(how.metrics),
        unit=how.unit and text(how.unit),
        label=how.label and text(how.label),
        former_labels=texts(benchmark.criteria.former_labels),
    )


def filled_launch(launch: Launch, values: Values) -> Launch:
    def words(command: Iterable[str]) -> tuple[str, ...]:
        return tuple(substitute(word, values) for word in command)

    return replace(
        launch,
        command=words(launch.command),
        env={name: substitute(text, values) for name, text in launch.env.items()},
        cwd=launch.cwd and substitute(launch.cwd, values),
        prepare=tuple(map(words, launch.prepare)),
    )


def words_of(table: Table, key: str, command: Command) -> tuple[str, ...]:
    """A string is split before any substitution, so that a value with spaces stays one word."""
    try:
        words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
    except ValueError as error:
        raise table.error(f"{key}: {str(error).lower()}", key) from None
    if not words or not words[0]:
        raise table.error(f"{key} names no program", key)
    if any("\0" in word for word in words):
        raise table.error(f"{key} holds a NUL character", key)
    return tuple(words)


def variables_of(table: Table, env: Mapping[str, str | int]) -> dict[str, str]:
    for name, value in env.items():
        if not name or "=" in name or "\0" in f"{name}{value}":
            raise table.error(f"env: {name!r} cannot be set in an environment", "env")
    return {name: str(value) for name, value in env.items()}


def regex_of(table: Table, key: str, pattern: str) -> re.Pattern[str]:
    try:
        return patterns.compiled(pattern)
    except ValueError as error:
        raise table.error(f"{key} is not a regular expression: {error}", key) from None


def _template(table: Table, entry: BenchmarkTable) -> Benchmark:
    info = {key: getattr(entry, key) for key in _INFO_KEYS}
    fields: dict[str, Any] = {key: getattr(entry, key) for key in _BENCHMARK_KEYS} | {
        "command": words_of(table, "command", entry.command),
        "metrics": (entry.metric,) if entry.metric else (),
        "env": variables_of(table, entry.env),
        "prepare": tuple(words_of(table, "prepare", command) for command in entry.prepare),
        "format": _format(table, entry),
    }
    return Benchmark(suite=entry.suite or "", name=entry.name, info=Info(**info)).changed(**fields)


def _format(table: Table, entry: BenchmarkTable) -> str:
    name = entry.format.strip().lower()
    if name not in FORMATS:
        hint = nearest(name, FORMATS) or f"; the formats are {', '.join(FORMATS)}"
        raise table.error(f"unknown format {entry.format!r}{hint}", "format")
    if name == "regex" and entry.pattern is None:
        raise table.error('format = "regex" needs a pattern', "format")
    for key in ("pattern", "last_match"):
        if name != "regex" and key in table.data:
            raise table.error(f'{key} needs format = "regex"; the format here is "{name}"', key)
    if name in ("wall", "serve") and entry.output:
        raise table.error(f'format = "{name}" reads no output file', "output")
    if name == "wall" and entry.unit and units.conversion("s", entry.unit) is None:
        raise table.error(f'format = "wall" measures time, not {entry.unit!r}', "unit")
    return name


def _check_pattern(table: Table, text: str | None) -> None:
    if text is None:
        return
    pattern = regex_of(table, "pattern", text)
    if pattern.groups <= len(pattern.groupindex.keys() & {"unit", "label"}):
        raise table.error(r"pattern needs a group for the value, as in 'time: (\S+)'", "pattern")


def slice_problem(benchmark: Benchmark) -> str | None:
    form = benchmark.interpretation.format
    if form == "serve":
        why = 'format = "serve" is measured in slices already'
    elif form not in _SLICED_FORMATS:
        why = f'format = "{form}" would count the time that the program is frozen'
    elif form == "regex" and prints_labels(benchmark):
        why = "with several results from one process, the two sides drift apart"
    else:
        return None
    return f"slice cannot be used here: {why}"


def _check_words(table: Table, benchmark: Benchmark) -> None:
    """What a matrix value may have brought in."""
    if not benchmark.name.strip():
        raise table.error("the name is blank", "name")
    launch = benchmark.launch
    paths = (launch.cwd or "", benchmark.interpretation.output or "")
    words = chain(launch.command, launch.env.values(), paths, *launch.prepare)
    if any("\0" in word for word in words):
        raise table.error("a command, path or variable holds a NUL character")
