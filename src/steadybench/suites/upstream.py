"""The suites and presets of Intel's scripts. The suites are data, in catalogue/."""

import dataclasses
from functools import cache
from importlib.resources import files
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from steadybench.model.benchmark import Info
from steadybench.model.result import Key
from steadybench.suites.cases import CaseTable, SuiteCase, cases_of
from steadybench.suites.compute import compute_cases, layer_of
from steadybench.suites.matrix import Headroom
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
    paths: tuple[str, ...] = ()  # where Intel's scripts build it; the first there is "{path}"
    data: str | None = None  # where its input files are
    flag: str | None = None  # the flag that says where it is
    hint: str = ""  # ends the message that it is absent
    toolchain: bool = True  # whether it runs on the SYCL toolchain's libraries
    needs_gpu: bool = True  # all its cases do; otherwise each says so itself
    library_path: tuple[str, ...] = ()
    defaults: dict[str, Any] = {}
    case: Any = None


@cache
def _catalogue(name: str) -> Table:
    file = files(__package__) / "catalogue" / f"{SUITES[name]}.toml"
    return parse_table(file.read_text(encoding="utf-8"), file.name)


def suite_named(name: str) -> Suite:
    return _catalogue(name).read(Suite)


def read_cases(suite: Suite, table: Table, allowance: Headroom) -> list[SuiteCase]:
    """The cases of one [[case]] table, whether in the catalogue or in the user's config."""
    if suite.name == COMPUTE:
        return compute_cases(table, suite.name, allowance)
    table = dataclasses.replace(table, data=suite.defaults | table.data | {"suite": suite.name})
    return [case for _, case in cases_of(table, table.read(CaseTable), allowance)]


@cache
def catalogue_cases(name: str) -> tuple[SuiteCase, ...]:
    suite, allowance = suite_named(name), Headroom()
    tables = _catalogue(name).each("case")
    return tuple(case for table in tables for case in read_cases(suite, table, allowance))


@cache
def descriptions() -> dict[Key, Info]:
    """Groups, tags and texts, which Intel's result files lack, by suite and benchmark name.

    The labels of a benchmark that gives several results begin with its name.
    """
    return {
        (name, case.benchmark.name): described(case.benchmark.info, suite)
        for name in SUITES
        for suite in [suite_named(name)]
        for case in catalogue_cases(suite.name)
        if case.listed is None and (case.core or name != CORE)
    }


def description_of(suite: str, label: str) -> Info:
    """Also for labels that the catalogue no longer has: the tags that their nearest cases share."""
    known, words = descriptions(), label.split(" ")
    starts = ((suite, " ".join(words[:count])) for count in range(len(words), 0, -1))
    if info := next(filter(None, map(known.get, starts)), None):
        return info if (suite, label) in known else replace(info, display_name="", group="")
    shared = _shared_by_starts()
    families = ((suite, *words[:count]) for count in (2, 1, 0))
    info = next(filter(None, map(shared.get, families)), Info())
    layer = layer_of(words[0]) if suite in (COMPUTE, CORE) else None
    return replace(info, tags=(*info.tags, layer)) if layer and layer not in info.tags else info


@cache
def _shared_by_starts() -> dict[tuple[str, ...], Info]:
    """By suite and the first words of a label, which are a program and its test."""
    shared: dict[tuple[str, ...], Info] = {}
    for (suite, label), info in descriptions().items():
        for start in {(suite, *label.split(" ")[:count]) for count in (0, 1, 2)}:
            tags = tuple(tag for tag in shared.get(start, info).tags if tag in info.tags)
            shared[start] = Info(tags=tags, suite_url=info.suite_url)
    return shared


def described(info: Info, suite: Suite) -> Info:
    return replace(info, suite_url=suite.url)
