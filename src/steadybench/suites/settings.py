"""A [suite.NAME] table: where one of Intel's suites is, and the user's changes to its cases."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from steadybench.model.errors import nearest
from steadybench.suites.cases import SuiteCase
from steadybench.suites.entries import (
    Command,
    Fraction,
    Metrics,
    Name,
    Seconds,
    Variables,
    Version,
    check_reading,
    limit_of,
    regex_of,
    variables_of,
    words_of,
)
from steadybench.suites.matrix import Headroom, as_text
from steadybench.suites.paths import anchored
from steadybench.suites.tables import Table
from steadybench.suites.upstream import (
    COMPUTE,
    CORE,
    SUITES,
    catalogue_cases,
    read_cases,
    suite_named,
)


class _CaseEdits(Struct, frozen=True, kw_only=True):
    match: Name
    enabled: bool | None = None
    arguments: dict[str, str | int | float | bool] = {}
    env: Variables = {}
    min_driver: Version | None = None
    timeout: Seconds | None = None
    threshold: Fraction | None = None
    spread: Fraction | None = None
    slice: bool | None = None
    metrics: Metrics = ()
    limit: str | float | None = None
    notes: str | None = None
    unstable: str | None = None


class Override(Struct, frozen=True):
    changes: _CaseEdits
    table: Table

    def matches(self, case: SuiteCase) -> bool:
        pattern, name = self.changes.match, case.benchmark.name
        return pattern == name or bool(re.search(pattern, name))

    def applied_to(self, case: SuiteCase) -> SuiteCase:
        changes, benchmark = self.changes, case.benchmark
        benchmark = benchmark.changed(
            command=_with_arguments(benchmark.launch.command, changes.arguments),
            env=benchmark.launch.env | changes.env,
            info=replace(benchmark.info, **self._given("notes", "unstable")),
            **self._given("min_driver", "timeout", "threshold", "spread", "slice", "metrics"),
        )
        check_reading(self.table, benchmark)
        if changes.limit is not None:
            limit = limit_of(self.table, str(changes.limit), benchmark.interpretation)
            benchmark = benchmark.changed(limit=limit)
        return replace(case, benchmark=benchmark, **self._given("enabled"))

    def _given(self, *keys: str) -> dict[str, Any]:
        return {key: getattr(self.changes, key) for key in keys if key in self.table.data}


class SuiteSettings(Struct, frozen=True, kw_only=True):
    path: Path | None = None
    data: Path | None = None
    library_path: tuple[Path, ...] = ()
    env: dict[str, str] = {}
    build: tuple[tuple[str, ...], ...] = ()
    cases: tuple[SuiteCase, ...] = ()
    overrides: tuple[Override, ...] = ()


class _SuiteTable(Struct, kw_only=True):
    path: Name | None = None
    data: Name | None = None
    library_path: tuple[Name, ...] = ()
    env: Variables = {}
    build: tuple[Command, ...] = ()
    case: Any = None
    override: Any = None


def settings_of(
    name: str, table: Table, folder: Path, sources: Iterable[str], allowance: Headroom
) -> SuiteSettings:
    def path(key: str, text: str) -> Path:
        return anchored(table, key, text, folder, {"workdir", "sycl", "path", *sources})

    if name == CORE:
        raise table.error(f'this suite takes its settings from [suite."{COMPUTE}"]')
    if name not in SUITES:
        hint = nearest(name, SUITES) or f"; they are {', '.join(SUITES)}"
        raise table.error(f"{name!r} is not one of the suites of Intel's scripts{hint}")
    fields = table.read(_SuiteTable)
    return SuiteSettings(
        path=path("path", fields.path) if fields.path else None,
        data=path("data", fields.data) if fields.data else None,
        library_path=tuple(path("library_path", text) for text in fields.library_path),
        env=variables_of(table, fields.env),
        build=tuple(words_of(table, "build", command) for command in fields.build),
        cases=_added_cases(name, table, allowance),
        overrides=tuple(map(_override, table.each("override"))),
    )


def _added_cases(name: str, table: Table, allowance: Headroom) -> tuple[SuiteCase, ...]:
    added: dict[str, SuiteCase] = {}
    for entry in table.each("case"):
        taken = {case.benchmark.name for case in catalogue_cases(name)}
        for case in read_cases(suite_named(name), entry, allowance):
            label = case.benchmark.name
            if label in taken or label in added:
                raise entry.error(f"{name} already has {label!r}; an override changes a case")
            added[label] = case
    return tuple(added.values())


def _override(table: Table) -> Override:
    changes = table.read(_CaseEdits)
    regex_of(table, "match", changes.match)
    if any("\0" in f"{name}{value}" for name, value in changes.arguments.items()):
        raise table.error("arguments holds a NUL character", "arguments")
    return Override(replace(changes, env=variables_of(table, changes.env)), table)


def _with_arguments(command: tuple[str, ...], arguments: dict[str, Any]) -> tuple[str, ...]:
    """Each argument in the place of --NAME=VALUE or of the word after NAME, else at the end."""
    words = list(command)
    for name, value in arguments.items():
        flag = name if name.startswith("-") else f"--{name}"
        joined = [i for i, word in enumerate(words) if word.startswith(f"{flag}=")]
        if joined:
            words[joined[0]] = f"{flag}={as_text(value)}"
        elif flag in words[:-1]:
            words[words.index(flag) + 1] = as_text(value)
        else:
            words.append(f"{flag}={as_text(value)}")
    return tuple(words)
