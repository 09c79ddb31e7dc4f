"""Upstream's suites and presets. The suites themselves are data, in catalogue/."""

import dataclasses
from functools import cache
from importlib.resources import files
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from steadybench.model.benchmark import Info
from steadybench.model.result import Key
from steadybench.suites.cases import CaseTable, SuiteCase, cases_of
from steadybench.suites.compute import compute_cases
from steadybench.suites.matrix import Allowance
from steadybench.suites.tables import Table, parse_table

COMPUTE = "Compute Benchmarks"
CORE = "Compute Benchmarks Core"  # a few of the same cases, stored under a suite of their own
UMF = "UMF"
PYTORCH = "PyTorch Benchmarks"
SYCL_PERF = "SYCL Performance Tests"
SUITES = {
    COMPUTE: "compute",
    CORE: "compute",
    "Velocity Bench": "velocity",
    "SYCL-Bench": "sycl_bench",
    "llama.cpp bench": "llama",
    UMF: "umf",
    "Gromacs Bench": "gromacs",
    "BenchDNN": "benchdnn",
    PYTORCH: "pytorch",
    SYCL_PERF: "sycl_perf",
}
PRESETS = {
    "Full": (COMPUTE, "Velocity Bench", "SYCL-Bench", SYCL_PERF, "BenchDNN", UMF),
    "SYCL": (COMPUTE, "Velocity Bench", "SYCL-Bench", SYCL_PERF),
    "Normal": (COMPUTE, "Velocity Bench", "BenchDNN"),
    "Minimal": (COMPUTE,),
    "Core": (CORE,),
    "OneDNN": ("BenchDNN",),
    "Gromacs": ("Gromacs Bench",),
    "LLama": ("llama.cpp bench",),
    "Pytorch": (PYTORCH,),
    "SYCLPerf": (SYCL_PERF,),
}


class Suite(Struct, frozen=True, kw_only=True):
    name: str
    url: str
    paths: tuple[str, ...] = ()  # where upstream builds it; the first that holds it is "{path}"
    data: str | None = None  # where its input files are
    flag: str | None = None  # the flag that says where it is
    toolchain: bool = True  # whether it runs on the SYCL toolchain's libraries
    library_path: tuple[str, ...] = ()
    defaults: dict[str, Any] = {}
    case: Any = None


@cache
def _catalogue(name: str) -> Table:
    file = files(__package__) / "catalogue" / f"{SUITES[name]}.toml"
    return parse_table(file.read_text(encoding="utf-8"), file.name)


def suite_named(name: str) -> Suite:
    return _catalogue(name).read(Suite)


def read_cases(suite: Suite, table: Table, allowance: Allowance) -> list[SuiteCase]:
    """The cases of one [[case]] table, whether in the catalogue or in the user's config."""
    if suite.name == COMPUTE:
        return compute_cases(table, suite.name, allowance)
    table = dataclasses.replace(table, data=suite.defaults | table.data | {"suite": suite.name})
    return [case for _, case in cases_of(table, table.read(CaseTable), allowance)]


@cache
def catalogue_cases(name: str) -> tuple[SuiteCase, ...]:
    suite, allowance = suite_named(name), Allowance()
    tables = _catalogue(name).each("case")
    return tuple(case for table in tables for case in read_cases(suite, table, allowance))


def descriptions() -> dict[Key, Info]:
    """Groups, tags and texts, which upstream's result files lack, by suite and benchmark name.

    The labels of a benchmark that gives several results begin with its name.
    """
    return {
        (name, case.benchmark.name): described(case.benchmark.info, suite)
        for name in SUITES
        for suite in [suite_named(name)]
        for case in catalogue_cases(suite.name)
        if case.listed is None and (case.core or name != CORE)
    }


def described(info: Info, suite: Suite) -> Info:
    return replace(info, suite_url=suite.url)
