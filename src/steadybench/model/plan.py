"""From what the user asked for to the benchmarks that will be launched."""

from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct, structs

from steadybench.model.benchmark import Benchmark
from steadybench.model.hardware import WITHOUT_GPU, Device, marked_name
from steadybench.model.reference import Reference
from steadybench.model.run import Commit, Selection

WORKING_TREE = "working tree"  # no ref of git's has a space
Harness = Literal["pytest", "asv"]
HARNESSES: tuple[Harness, ...] = get_args(Harness)  # each is also its suite's name


class Variant(Struct, frozen=True, kw_only=True):
    """What is under test: one side of an `ab`, or the subject of a `run`."""

    name: str = ""
    env: dict[str, str] = {}
    sycl: Path | None = None
    adapter: str | None = None
    driver: Path | None = None
    without_gpu: str | None = None  # the family that the driver stands in for
    workdir: Path | None = None
    ref: str | None = None  # of a source, or WORKING_TREE
    python: str | None = None
    vars: dict[str, str] = {}  # each fills its "{name}" in commands

    def overlaid(self, over: "Variant") -> "Variant":
        """This variant, with whatever `over` sets."""
        given = {key: v for key, v in structs.asdict(over).items() if v not in (None, "")}
        return structs.replace(
            self, **given | {"env": self.env | over.env, "vars": self.vars | over.vars}
        )


class Source(Struct, frozen=True, kw_only=True):
    """The user's own repository, and the commands that build a checkout of it."""

    name: str
    git: Path
    build: tuple[tuple[str, ...], ...] = ()


class Checkout(Struct, frozen=True, kw_only=True):
    """A built checkout of a source."""

    path: Path
    commit: Commit
    origin: Path | None = None  # the root of the user's own working tree
    differing: tuple[str, ...] = ()  # the files in which it differs from that, from their roots
    has_python: bool = False


class Request(Struct, frozen=True, kw_only=True):
    """Which benchmarks the user chose."""

    file: Path | None = None  # of Python cases, in place of the config file's benchmarks
    harness: Harness | None = None  # that they were written for; `file` may then be a folder
    compares_pythons: bool = False  # the sides differ in their environment, and not by a ref
    filter: str | None = None
    suites: tuple[str, ...] = ()
    backends: tuple[str, ...] = ()
    preset: str | None = None
    device: str | None = None  # an index or part of a name, for the built-in suite
    iterations: int | None = None  # some suites take it as an argument of their own
    metrics: tuple[str, ...] = ()  # in place of each benchmark's own
    save_name: str = ""  # what a run's name says of it is proved
    expected_suites: tuple[str, ...] = ()  # those of the baseline
    places: dict[str, Path] = {}  # where optional suites and libraries are, by the flag that said
    listing: bool = False  # nothing will be launched, so nothing is built or created

    @property
    def folder(self) -> Path | None:
        """That of the Python cases."""
        return self.file and (self.file if self.file.is_dir() else self.file.parent)


class Plan(Struct, frozen=True, kw_only=True):
    """Benchmarks ready to launch, with the facts that their run records."""

    benchmarks: tuple[Benchmark, ...]
    variant: Variant = Variant()
    selection: Selection = Selection()
    commit: Commit | None = None
    checkouts: tuple[Path, ...] = ()
    asked_python: str | None = None  # as it was written; the variant has the interpreter itself
    builds_with_python: bool = False  # a source's build runs that
    unused_vars: tuple[str, ...] = ()  # of the variant's, those that nothing here names
    driver: str = ""
    devices: tuple[Device, ...] = ()
    evidence: dict[str, str] = {}
    notes: tuple[str, ...] = ()  # such as a back end or suite that is absent, and why
    usual_seconds: float | None = None  # what a plain run of it keeps to, as under a budget
    references: tuple[Reference, ...] = ()  # the pinned one, then any that it has just replaced

    def machine_as(self, name: str) -> str:
        return marked_name(name, self.evidence.get(WITHOUT_GPU))
