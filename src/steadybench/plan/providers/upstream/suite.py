"""One of Intel's suites on this machine: found, built if due, and made into benchmarks."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from steadybench.formats.upstream_errata import corrected
from steadybench.machine import counters
from steadybench.model.amounts import INSTRUCTIONS
from steadybench.model.benchmark import Benchmark, Launch
from steadybench.model.notes.planning import Planning
from steadybench.model.selection import selects
from steadybench.plan.context import Context
from steadybench.plan.providers.upstream.asking import listed_cases, respelled, stand_in
from steadybench.plan.providers.upstream.builds import Build, staleness, toolchain_id
from steadybench.suites import upstream
from steadybench.suites.cases import SuiteCase
from steadybench.suites.entries import filled
from steadybench.suites.matrix import substitute
from steadybench.suites.perf_tests import features_of, perf_cases
from steadybench.suites.settings import SuiteSettings
from steadybench.suites.toolchain import compiler_in, offload_libraries

ARCHITECTURE = "STEADYBENCH_ARCHITECTURE"
_OWN_WORKDIR = Path(".steadybench/work")
# Some of Velocity Bench's programs look for their input two folders up.
_SCRATCH = "bcwd/bcwd"
_ONEAPI_LIBRARIES = ("compiler", "mkl", "tbb", "dnnl")
_DEFAULT_ITERATIONS = 3
# These run many threads on the host. The others run four at most, as Intel's scripts assume.
_APPLICATIONS = ("llama.cpp bench", "Velocity Bench", upstream.PYTORCH)


class SuitePlan(NamedTuple):
    benchmarks: list[Benchmark]  # if the suite is absent, each has that as its error
    left_out: list[str]  # by the rules and the user's overrides
    notes: list[str]
    absence: str | None


class SuitePlanner:
    def __init__(self, name: str, context: Context) -> None:
        self._name, self._context = name, context
        self._suite = upstream.suite_named(name)
        self._settings = context.config.suites.get(self._suite.name, SuiteSettings())
        self._known = [*upstream.catalogue_cases(self._suite.name), *self._settings.cases]
        self._workdir = (context.variant.workdir or _OWN_WORKDIR).absolute()
        self._offload = context.request.places.get("--offload-prefix")
        self._values = self._places()

    @cached_property
    def _architecture(self) -> str:
        context = self._context
        stand_in_for = context.variant.without_gpu
        if named := stand_in_for or os.environ.get(ARCHITECTURE) or context.config.architecture:
            return named.strip().lower()
        launch = context.applied(Launch())
        if sighting := context.inspector.sighting(launch):
            return sighting.listing.architecture
        found = context.inspector.level_zero(launch).devices
        return found[0].served("l0").architecture if found else ""

    @property
    def located(self) -> bool:
        """Whether the user said where it is, and so expects it to be there."""
        return bool(self._flag or self._settings.path or self._settings.build)

    @property
    def open_ended(self) -> bool:
        """Whether its cases are known only once it is there."""
        return self._name == upstream.SYCL_PERF or any(case.listed for case in self._known)

    def has_name(self, pattern: str) -> bool:
        return any(selects(pattern, case.benchmark) for case in self._known)

    def plan(self, *, build: bool) -> SuitePlan:
        problem = self._build_problem() if build else None
        problem = problem or self._absence()
        cases, notes = self._overridden(self._cases(problem), complete=problem is None)
        context, adapter = self._context, self._context.variant.adapter or ""
        needs_device = any(case.devices != "any" for case in cases)
        architecture = self._architecture if needs_device else ""
        benchmarks, left_out = [], []
        for case in cases:
            name = case.benchmark.name
            if not case.applies(adapter, architecture, offload=self._offload is not None):
                left_out.append(name)
            elif not (case.optional and self._missing(case)) or (
                problem and context.request.listing
            ):
                benchmarks.append(self._benchmark(case, problem))
            elif not problem:
                notes.append(Planning.CASE_ABSENT(case=name, program=self._missing(case)))
        if not problem:
            notes += self._doubts(cases, unknown_device=needs_device and not architecture)
        return SuitePlan(benchmarks, left_out, notes, problem)

    @property
    def _flag(self) -> Path | None:
        given = self._context.request.places.get(self._suite.flag or "")
        return given and given.absolute()

    def _places(self) -> dict[str, str]:
        context, settings, suite = self._context, self._settings, self._suite
        values = context.values | {
            "workdir": str(self._workdir),
            "sycl": str(context.variant.sycl or ""),
            "toolchain": toolchain_id(context.variant.sycl),
            "iterations": str(context.request.iterations or _DEFAULT_ITERATIONS),
        }
        flag_is_data = self._name == upstream.SYCL_PERF
        given = settings.path if flag_is_data else self._flag or settings.path
        paths = [substitute(str(path), values) for path in ([given] if given else suite.paths)]
        holding = (
            p for p in paths if any(f.is_file() for f in self._programs(values | {"path": p}))
        )
        if paths:
            values["path"] = next(holding, paths[0])
        if data := (self._flag if flag_is_data else None) or settings.data or suite.data:
            values["data"] = substitute(str(data), values)
        return values

    def _programs(self, values: Mapping[str, str]) -> set[Path]:
        return {Path(substitute(word, values)) for word in filter(None, map(_program, self._known))}

    def _missing(self, case: SuiteCase) -> Path | None:
        word = _program(case)
        program = Path(substitute(word, self._values)) if word else None
        return program if program and not program.is_file() else None

    def _absence(self) -> str | None:
        place = self._values.get("data" if self._name == upstream.SYCL_PERF else "path")
        if place is None:
            return Planning.SUITE_ABSENT(
                suite=self._name, why=f"{self._suite.flag} DIR says where it is"
            )
        if self._name == upstream.SYCL_PERF:
            found = any(Path(place).rglob("*.cpp"))
        else:
            found = any(program.is_file() for program in self._programs(self._values))
        return (
            None
            if found
            else Planning.SUITE_ABSENT(suite=self._name, why=f"looked in {place}{self._suite.hint}")
        )

    @cached_property
    def _build(self) -> Build | None:
        values = self._values
        if not self._settings.build or "path" not in values:
            return None
        commands = [[substitute(word, values) for word in line] for line in self._settings.build]
        return Build(commands, Path(values["path"]), values["toolchain"])

    def _build_problem(self) -> str | None:
        context = self._context
        blank = Launch(env=self._env, cwd=str(context.config.folder))
        setting = context.applied(blank, sycl=self._suite.toolchain)
        if self._build is None:
            return None
        return self._build.run_if_due(self._suite.name, setting, context.launcher, context.progress)

    def _cases(self, problem: str | None) -> list[SuiteCase]:
        cases = [case for case in self._known if case.core or self._name != upstream.CORE]
        listed = [case for case in cases if case.listed]
        cases = [case for case in cases if not case.listed]
        if not problem and listed:
            setting = self._benchmark(replace(listed[0], listed=None), None)
            cases += listed_cases(listed, setting, self._context)
        if not problem and self._name == upstream.SYCL_PERF:
            variant = self._context.variant
            features = features_of(variant.adapter or "", self._architecture)
            compiler = str(compiler_in(variant.sycl) or "clang++")
            cases += perf_cases(Path(self._values["data"]), features, compiler)
        return cases or [stand_in(self._name, problem or f"{self._name} has no cases")]

    def _overridden(
        self, cases: list[SuiteCase], *, complete: bool
    ) -> tuple[list[SuiteCase], list[str]]:
        notes = []
        for override in self._settings.overrides:
            if complete and self._name != upstream.CORE and not any(map(override.matches, cases)):
                notes.append(f"{override.table.place('match')}: no case of {self._name} matches")
            cases = [override.applied_to(c) if override.matches(c) else c for c in cases]
        return cases, notes

    @cached_property
    def _env(self) -> dict[str, str]:
        return {name: substitute(text, self._values) for name, text in self._settings.env.items()}

    def _benchmark(self, case: SuiteCase, problem: str | None) -> Benchmark:
        own = filled(case.benchmark, self._values)
        launch = self._context.applied(
            replace(own.launch, env=self._env),
            sycl=self._suite.toolchain,
            libraries=self._libraries(case),
        )
        former = corrected(own.name, "", True)[2] if self._suite.name == upstream.COMPUTE else ()
        # A case's own variables are part of what its label means, so they win over the variant's.
        benchmark = own.changed(
            launch=launch,
            suite=self._name,
            cores="node" if self._name in _APPLICATIONS else "few",
            info=upstream.described(own.info, self._suite),
            env=launch.env | own.launch.env,
            cwd=str(self._workdir / _SCRATCH / (own.launch.cwd or ".")),
            prepare=(self._build.check, *own.launch.prepare) if self._build else own.launch.prepare,
            former_labels=own.criteria.former_labels or former,
            through_adapter=self._suite.toolchain and not case.direct,
            needs_gpu=self._suite.needs_gpu or own.proof.needs_gpu,
        )
        if error := problem or own.proof.error or self._obstacle(case, benchmark):
            return benchmark.changed(error=error)
        if own.interpretation.unit == INSTRUCTIONS and (obstacle := self._counters_obstacle):
            return benchmark.changed(skip=Planning.NEEDS_COUNTERS(problem=obstacle.problem))
        return respelled(benchmark, case.newer, self._context)

    @cached_property
    def _counters_obstacle(self) -> counters.Obstacle | None:
        return counters.obstacle_to(counters.INSTRUCTIONS)

    def _obstacle(self, case: SuiteCase, benchmark: Benchmark) -> str | None:
        if missing := self._missing(case):
            return Planning.NOT_BUILT(program=missing)
        for name, value in case.not_with.items():
            if benchmark.launch.environment().get(name) == value:
                return f"it does not work with {name}={value}"
        return None

    def _libraries(self, case: SuiteCase) -> list[str]:
        given: Iterable[object] = (*self._settings.library_path, *self._suite.library_path)
        folders = [os.path.normpath(substitute(str(folder), self._values)) for folder in given]
        if case.oneapi:
            oneapi = (self._workdir / f"oneapi/{name}/latest/lib" for name in _ONEAPI_LIBRARIES)
            folders += [str(folder) for folder in oneapi if folder.is_dir()]
        if case.offload and self._offload:
            folders.append(offload_libraries(self._offload))
        return folders

    def _doubts(self, cases: list[SuiteCase], *, unknown_device: bool) -> list[str]:
        doubts = []
        if unknown_device:
            doubts.append(
                f"{self._name}: the device's architecture is unknown, so cases are chosen as for "
                f"neither PVC nor BMG; {ARCHITECTURE} or `architecture` in the config names it"
            )
        if self._suite.toolchain and not self._settings.build:
            words = {_program(case) for case in cases if not (case.direct or self._missing(case))}
            programs = {Path(substitute(word, self._values)) for word in words if word}
            doubts += filter(None, [staleness(self._name, programs, self._context.variant.sycl)])
        return doubts


def _program(case: SuiteCase) -> str | None:
    """The file of the suite that a case starts: its program, or the script after an interpreter."""
    return next(
        (word for word in case.benchmark.launch.command[:2] if word.startswith("{path}")), None
    )
