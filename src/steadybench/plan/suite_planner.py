"""One of upstream's suites on this machine: found, built if due, and made into benchmarks."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from steadybench.formats.upstream_errata import corrected
from steadybench.model.benchmark import Benchmark, Launch, Proof
from steadybench.model.plan import Request, Variant
from steadybench.model.progress import Progress
from steadybench.plan.inspection import TIMEOUT, Inspector
from steadybench.plan.suite_builds import Build, staleness, toolchain_id
from steadybench.runner.process import Launcher
from steadybench.suites import upstream
from steadybench.suites.cases import Case
from steadybench.suites.config import Config
from steadybench.suites.entries import filled
from steadybench.suites.matrix import substitute
from steadybench.suites.perf_tests import features_of, perf_cases
from steadybench.suites.settings import SuiteSettings
from steadybench.suites.toolchain import Toolchain, compiler_in, offload_libraries

ARCHITECTURE = "STEADYBENCH_ARCHITECTURE"
_OWN_WORKDIR = Path(".steadybench/work")
# Some of Velocity Bench's programs look for their input two folders up.
_SCRATCH = "bcwd/bcwd"
_ONEAPI_LIBRARIES = ("compiler", "mkl", "tbb", "dnnl")
_DEFAULT_ITERATIONS = 3


@dataclass(frozen=True)
class Site:
    """What all the suites of one plan share."""

    config: Config
    request: Request
    variant: Variant
    toolchain: Toolchain
    sources: Mapping[str, str]
    launcher: Launcher
    progress: Progress

    @cached_property
    def workdir(self) -> Path:
        return (self.variant.workdir or _OWN_WORKDIR).absolute()

    @cached_property
    def architecture(self) -> str:
        if named := os.environ.get(ARCHITECTURE) or self.config.architecture:
            return named.strip().lower()
        setting = self.toolchain.under(Launch())
        sighting = Inspector(self.launcher, self.variant.sycl).sighting(setting)
        return sighting.listing.architecture if sighting else ""


class SuitePlan(NamedTuple):
    benchmarks: list[Benchmark]  # if the suite is absent, each has that as its error
    left_out: list[str]  # by the rules and the user's overrides
    notes: list[str]
    absence: str | None


class SuitePlanner:
    def __init__(self, name: str, site: Site) -> None:
        self._name, self._site = name, site
        self._suite = upstream.suite_named(name)
        self._settings = site.config.suites.get(self._suite.name, SuiteSettings())
        self._known = [*upstream.catalogue_cases(self._suite.name), *self._settings.cases]
        self._values = self._places()

    @property
    def located(self) -> bool:
        """Whether the user said where it is, and so expects it to be there."""
        return bool(self._flag or self._settings.path or self._settings.build)

    @property
    def open_ended(self) -> bool:
        """Whether its cases are known only once it is there."""
        return self._name == upstream.SYCL_PERF or any(case.listed for case in self._known)

    def has_name(self, pattern: str) -> bool:
        return any(re.search(pattern, case.benchmark.name) for case in self._known)

    def plan(self, *, build: bool) -> SuitePlan:
        problem = self._build_problem() if build else None
        problem = problem or self._absence()
        cases, notes = self._overridden(self._cases(problem), complete=problem is None)
        site, adapter = self._site, self._site.variant.adapter or ""
        needs_device = any(case.devices != "any" for case in cases)
        architecture = site.architecture if needs_device else ""
        offload = site.request.offload_prefix is not None
        benchmarks, left_out = [], []
        for case in cases:
            if not case.applies(adapter, architecture, offload=offload):
                left_out.append(case.benchmark.name)
            elif not (case.optional and self._missing(case)) or (problem and site.request.listing):
                benchmarks.append(self._benchmark(case, problem))
            elif not problem:
                notes.append(f"{case.benchmark.name} is not built: no {self._missing(case)}")
        if not problem:
            notes += self._doubts(cases, unknown_device=needs_device and not architecture)
        return SuitePlan(benchmarks, left_out, notes, problem)

    @property
    def _flag(self) -> Path | None:
        request = self._site.request
        given = {
            upstream.UMF: request.umf,
            upstream.PYTORCH: request.pytorch_root,
            upstream.SYCL_PERF: request.sycl_perf_tests_dir,
        }.get(self._name)
        return given and given.absolute()

    def _places(self) -> dict[str, str]:
        site, settings, suite = self._site, self._settings, self._suite
        values = dict(site.sources) | {
            "workdir": str(site.workdir),
            "sycl": str(site.variant.sycl or ""),
            "toolchain": toolchain_id(site.variant.sycl),
            "iterations": str(site.request.iterations or _DEFAULT_ITERATIONS),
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

    def _missing(self, case: Case) -> Path | None:
        word = _program(case)
        program = Path(substitute(word, self._values)) if word else None
        return program if program and not program.is_file() else None

    def _absence(self) -> str | None:
        place = self._values.get("data" if self._name == upstream.SYCL_PERF else "path")
        if place is None:
            return f"{self._name} is absent: {self._suite.flag} DIR says where it is"
        if self._name == upstream.SYCL_PERF:
            found = any(Path(place).rglob("*.cpp"))
        else:
            found = any(program.is_file() for program in self._programs(self._values))
        return None if found else f"{self._name} is absent: looked in {place}"

    @cached_property
    def _build(self) -> Build | None:
        values = self._values
        if not self._settings.build or "path" not in values:
            return None
        commands = [[substitute(word, values) for word in line] for line in self._settings.build]
        return Build(commands, Path(values["path"]), values["toolchain"])

    def _build_problem(self) -> str | None:
        site = self._site
        blank = Launch(env=self._env, cwd=str(site.config.folder))
        setting = site.toolchain.under(blank, sycl=self._suite.toolchain)
        if self._build is None:
            return None
        return self._build.run_if_due(self._suite.name, setting, site.launcher, site.progress)

    def _cases(self, problem: str | None) -> list[Case]:
        cases = [case for case in self._known if case.core or self._name != upstream.CORE]
        listed = [case for case in cases if case.listed]
        cases = [case for case in cases if not case.listed]
        if not problem and listed:
            cases += self._listed(listed)
        if not problem and self._name == upstream.SYCL_PERF:
            variant = self._site.variant
            features = features_of(variant.adapter or "", self._site.architecture)
            compiler = str(compiler_in(variant.sycl) or "clang++")
            cases += perf_cases(Path(self._values["data"]), features, compiler)
        return cases or [self._stand_in(problem or f"{self._name} has no cases")]

    def _listed(self, templates: list[Case]) -> list[Case]:
        setting = self._benchmark(replace(templates[0], listed=None), None)
        command = [setting.launch.command[0], "--benchmark_list_tests"]
        done = self._site.launcher.run(command, env=setting.launch.environment(), timeout=TIMEOUT)
        names = [
            line.strip() for line in done.stdout.splitlines() if re.fullmatch(r"\S+/\S+", line)
        ]
        if done.problem or not names:
            return [self._stand_in(f"{' '.join(command)}: {done.problem or 'it lists nothing'}")]
        return [
            replace(case, benchmark=filled(case.benchmark, _parts_of(name)), listed=None)
            for case in templates
            for name in dict.fromkeys(names)
            if re.search(case.listed or "", name)
        ]

    def _stand_in(self, error: str) -> Case:
        """Takes the failure of a suite whose cases cannot be known."""
        return Case(
            benchmark=Benchmark(suite=self._name, name=self._name, proof=Proof(error=error))
        )

    def _overridden(self, cases: list[Case], *, complete: bool) -> tuple[list[Case], list[str]]:
        notes = []
        for override in self._settings.overrides:
            if complete and self._name != upstream.CORE and not any(map(override.matches, cases)):
                notes.append(f"{override.table.place('match')}: no case of {self._name} matches")
            cases = [override.applied_to(c) if override.matches(c) else c for c in cases]
        return cases, notes

    @cached_property
    def _env(self) -> dict[str, str]:
        return {name: substitute(text, self._values) for name, text in self._settings.env.items()}

    def _benchmark(self, case: Case, problem: str | None) -> Benchmark:
        own = filled(case.benchmark, self._values)
        launch = self._site.toolchain.under(
            replace(own.launch, env=self._env),
            sycl=self._suite.toolchain,
            libraries=self._libraries(case),
        )
        former = corrected(own.name, "", True)[2] if self._suite.name == upstream.COMPUTE else ()
        # A case's own variables are part of what its label means, so they win over the variant's.
        benchmark = own.changed(
            launch=launch,
            suite=self._name,
            info=upstream.described(own.info, self._suite),
            env=launch.env | own.launch.env,
            cwd=str(self._site.workdir / _SCRATCH / (own.launch.cwd or ".")),
            prepare=(self._build.check, *own.launch.prepare) if self._build else own.launch.prepare,
            former_labels=own.criteria.former_labels or former,
            through_adapter=self._suite.toolchain and not case.direct,
        )
        return benchmark.changed(
            error=problem or own.proof.error or self._obstacle(case, benchmark)
        )

    def _obstacle(self, case: Case, benchmark: Benchmark) -> str | None:
        if missing := self._missing(case):
            return f"not built: no {missing}"
        for name, value in case.not_with.items():
            if benchmark.launch.environment().get(name) == value:
                return f"it does not work with {name}={value}"
        return None

    def _libraries(self, case: Case) -> list[str]:
        given: Iterable[object] = (*self._settings.library_path, *self._suite.library_path)
        folders = [os.path.normpath(substitute(str(folder), self._values)) for folder in given]
        if case.oneapi:
            oneapi = (
                self._site.workdir / f"oneapi/{name}/latest/lib" for name in _ONEAPI_LIBRARIES
            )
            folders += [str(folder) for folder in oneapi if folder.is_dir()]
        if case.offload and self._site.request.offload_prefix:
            folders.append(offload_libraries(self._site.request.offload_prefix))
        return folders

    def _doubts(self, cases: list[Case], *, unknown_device: bool) -> list[str]:
        doubts = []
        if unknown_device:
            doubts.append(
                f"{self._name}: the device's architecture is unknown, so cases are chosen as for "
                f"neither PVC nor BMG; {ARCHITECTURE} or `architecture` in the config names it"
            )
        if self._suite.toolchain and not self._settings.build:
            words = {_program(case) for case in cases if not (case.direct or self._missing(case))}
            programs = {Path(substitute(word, self._values)) for word in words if word}
            doubts += filter(None, [staleness(self._name, programs, self._site.variant.sycl)])
        return doubts


def _program(case: Case) -> str | None:
    """The file of the suite that a case starts: its program, or the script after an interpreter."""
    return next(
        (word for word in case.benchmark.launch.command[:2] if word.startswith("{path}")), None
    )


def _parts_of(listed: str) -> dict[str, str]:
    pool, _, configuration = listed.partition("/")
    return {"listed": listed, "pool": pool, "configuration": configuration}
