"""From what the user asked for to the benchmarks that will be launched."""

from pathlib import Path

from msgspec import Struct

from steadybench.model.benchmark import Benchmark
from steadybench.model.hardware import Device
from steadybench.model.run import Commit, Selection


class Variant(Struct, frozen=True, kw_only=True):
    """What is under test: one side of an `ab`, or the subject of a `run`."""

    name: str = ""
    env: dict[str, str] = {}
    sycl: Path | None = None
    adapter: str | None = None
    driver: Path | None = None
    workdir: Path | None = None
    ref: str | None = None


class Source(Struct, frozen=True, kw_only=True):
    """The user's own repository, and the commands that build a checkout of it."""

    name: str
    git: Path
    build: tuple[tuple[str, ...], ...] = ()


class Checkout(Struct, frozen=True, kw_only=True):
    """A built checkout of a source."""

    path: Path
    commit: Commit


class Request(Struct, frozen=True, kw_only=True):
    """Which benchmarks the user chose, and where upstream's optional suites are."""

    filter: str | None = None
    suites: tuple[str, ...] = ()
    backends: tuple[str, ...] = ()
    preset: str | None = None
    device: str | None = None  # an index or part of a name, for the built-in suite
    iterations: int | None = None  # some suites take it as an argument of their own
    save_name: str = ""  # a name such as "Baseline_PVC_L0v2" claims an adapter
    expected_suites: tuple[str, ...] = ()  # those of the baseline: their absence is a failure
    umf: Path | None = None
    pytorch_root: Path | None = None
    offload_prefix: Path | None = None
    sycl_perf_tests_dir: Path | None = None
    listing: bool = False  # nothing will be launched, so nothing is built or created


class Plan(Struct, frozen=True, kw_only=True):
    """Benchmarks ready to launch, with the facts that their run records."""

    benchmarks: tuple[Benchmark, ...]
    variant: Variant = Variant()
    selection: Selection = Selection()
    commit: Commit | None = None
    driver: str = ""
    devices: tuple[Device, ...] = ()
    evidence: dict[str, str] = {}
    notes: tuple[str, ...] = ()  # such as a back end or suite that is absent, and why
