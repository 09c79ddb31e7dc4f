"""A [[benchmark]] table, and the benchmarks that it stands for."""

import re
import shlex
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from steadybench.formats.checks import metrics_problem, misfit, prints_labels, slice_problem
from steadybench.formats.numbers import parse_number
from steadybench.formats.registry import FORMATS, format_named
from steadybench.model import patterns, units
from steadybench.model.amounts import DEVICE_METRICS, HOST_MEMORY
from steadybench.model.benchmark import (
    Benchmark,
    Criteria,
    Info,
    Interpretation,
    Launch,
    Parameters,
    Proof,
)
from steadybench.model.errors import FormatError, nearest
from steadybench.model.metrics import MAX_RSS
from steadybench.suites.matrix import Headroom, Values, as_text, combinations, substitute
from steadybench.suites.tables import Table, described

DEFAULT_SUITE = "config"
_LIMIT = re.compile(r"\s*([-+\d.,]+(?:[eE][-+]?\d+)?)\s*(.*?)\s*", re.DOTALL)

Name = Annotated[str, Meta(min_length=1)]
Command = str | list[str | int | float]
Variables = dict[str, str | int]
Seconds = Annotated[float, Meta(gt=0, le=1e6)]
Fraction = Annotated[float, Meta(ge=0, le=1e6)]
Metrics = Annotated[tuple[Name, ...], Meta(min_length=1, max_length=100)]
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
    warmup: Annotated[int, Meta(ge=0, le=10_000)] = 0
    timeout: Seconds | None = None
    format: str = "wall"
    output: Name | None = None
    pattern: str | None = None
    last_match: bool = False
    scale: Annotated[float, Meta(gt=0, le=1e30)] = 1.0
    label: Name | None = None
    metric: Name | None = None
    metrics: Metrics = ()
    columns: dict[str, Name | list[Name]] = {}
    limit: str | float | None = None
    max_drift: Fraction | None = None
    unit: str | None = None
    lower_is_better: bool | None = None
    threshold: Fraction | None = None
    spread: Fraction | None = None
    slice: bool | None = None
    brief: bool | None = None
    former_labels: tuple[str, ...] = ()
    min_driver: Version | None = None
    needs_gpu: bool = False


_PARTS = (Launch, Interpretation, Criteria, Proof)
_BENCHMARK_KEYS = {key for part in _PARTS for key in part.__struct_fields__} & set(
    BenchmarkTable.__struct_fields__
)
_INFO_KEYS = set(BenchmarkTable.__struct_fields__) & set(Info.__struct_fields__)


def expand(
    table: Table, entry: BenchmarkTable, allowance: Headroom
) -> list[tuple[Parameters, Benchmark]]:
    """A benchmark for each combination of the matrix, beside that combination."""
    template, expanded = _template(table, entry), []
    for parameters in combinations(table, entry.matrix, allowance):
        values = {name: as_text(value) for name, value in parameters.items()}
        benchmark = filled(template, values)
        _check_pattern(table, benchmark.interpretation.pattern)
        _check_words(table, benchmark)
        check_reading(table, benchmark)
        suite = benchmark.suite or (benchmark.name if prints_labels(benchmark) else DEFAULT_SUITE)
        limit = None
        if entry.limit is not None:
            limit = limit_of(table, substitute(str(entry.limit), values), benchmark.interpretation)
        expanded.append((parameters, benchmark.changed(suite=suite, limit=limit)))
    return expanded


def check_reading(table: Table, benchmark: Benchmark) -> None:
    how = benchmark.interpretation
    if problem := metrics_problem(how.format, how.metrics):
        raise table.error(problem, "metrics" if "metrics" in table.data else "metric")
    if benchmark.launch.slice and (problem := slice_problem(benchmark)):
        raise table.error(problem, "slice")
    can_be_brief = benchmark.serves or format_named(how.format).case_flags
    if benchmark.launch.brief is not None and not can_be_brief:
        raise table.error(f'format = "{how.format}" has no cases to measure briefly', "brief")


def limit_of(table: Table, text: str, how: Interpretation) -> tuple[float, str]:
    """A number with no unit is in the result's own."""
    found = _LIMIT.fullmatch(text)
    try:
        number, unit = parse_number(found[1] if found else text), found[2] if found else ""
    except FormatError as error:
        raise table.error(f'limit takes a bound such as "10 us": {error}', "limit") from None
    apart = {MAX_RSS: HOST_MEMORY, **DEVICE_METRICS}.get(how.metric or "")
    own = apart.unit if apart else how.unit or format_named(how.format).unit
    if unit and own and units.conversion(unit, own) is None:
        raise table.error(f"limit: {unit!r} cannot be converted into the result's {own!r}", "limit")
    return number, unit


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


def texts_of(launch: Launch) -> list[str]:
    """All that `filled_launch` fills."""
    return [*launch.command, *launch.env.values(), launch.cwd or "", *chain(*launch.prepare)]


def words_of(table: Table, key: str, command: Command) -> tuple[str, ...]:
    """A string is split before any substitution, so that a value with spaces stays one word."""
    try:
        words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
    except ValueError as error:
        raise table.error(f"{key}: {str(error).lower()}", key) from None
    if isinstance(command, str) and (space := _unquoted_odd_space(command, words)):
        problem = f"{key} has a {described(space)}, which does not part words"
        raise table.error(f"{problem}; type a plain space, or put that word in quotes", key)
    if not words or not words[0]:
        raise table.error(f"{key} names no program", key)
    if any("\0" in word for word in words):
        raise table.error(f"{key} holds a NUL character", key)
    return tuple(words)


def _unquoted_odd_space(command: str, words: list[str]) -> str | None:
    odd = (one for one in dict.fromkeys(command) if one.isspace() and not one.isascii())
    for space in odd:
        if shlex.split(command.replace(space, " ")) != [one.replace(space, " ") for one in words]:
            return space
    return None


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
    if entry.metric and entry.metrics:
        raise table.error("give metrics or metric, not both", "metric")
    info = {key: getattr(entry, key) for key in _INFO_KEYS}
    fields: dict[str, Any] = {key: getattr(entry, key) for key in _BENCHMARK_KEYS} | {
        "command": words_of(table, "command", entry.command),
        "metrics": (entry.metric,) if entry.metric else entry.metrics,
        "columns": {k: (v,) if isinstance(v, str) else tuple(v) for k, v in entry.columns.items()},
        "limit": None,
        "env": variables_of(table, entry.env),
        "prepare": tuple(words_of(table, "prepare", command) for command in entry.prepare),
        "format": _format(table, entry),
    }
    blank = Benchmark(suite=entry.suite or "", name=entry.name, info=Info(**info))
    template = blank.changed(**fields)
    if problem := misfit(template.interpretation, table.data):
        raise table.error(problem.message, problem.key)
    return template


def _format(table: Table, entry: BenchmarkTable) -> str:
    name = entry.format.strip().lower()
    if name not in FORMATS:
        hint = nearest(name, FORMATS) or f"; the formats are {', '.join(FORMATS)}"
        raise table.error(f"unknown format {entry.format!r}{hint}", "format")
    return name


def _check_pattern(table: Table, text: str | None) -> None:
    if text is None:
        return
    pattern = regex_of(table, "pattern", text)
    if pattern.groups <= len(pattern.groupindex.keys() & {"unit", "label"}):
        raise table.error(r"pattern needs a group for the value, as in 'time: (\S+)'", "pattern")


def _check_words(table: Table, benchmark: Benchmark) -> None:
    """What a matrix value may have brought in."""
    if not benchmark.name.strip():
        raise table.error("the name is blank", "name")
    words = (*texts_of(benchmark.launch), benchmark.interpretation.output or "")
    if any("\0" in word for word in words):
        raise table.error("a command, path or variable holds a NUL character")
