"""Groups of flags that the measuring commands share."""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import structs

from steadybench.cli.flags import shared
from steadybench.machine.cpus import choose_cpus
from steadybench.machine.host import machine_id
from steadybench.model.comparison import COUNT_THRESHOLD, DEFAULT_THRESHOLD
from steadybench.model.errors import InputError
from steadybench.model.hardware import INTEL_FAMILIES
from steadybench.model.plan import Harness, Request, Variant
from steadybench.runner.settings import DEFAULT_TIMEOUT, Settings
from steadybench.suites.config import Config, load_config
from steadybench.suites.targets import target_of

if TYPE_CHECKING:
    from steadybench.tasks.measure.ab_stop_rule import AbOptions


def _folder_or_cases(path: Path | None) -> Path | None:
    if path and not (path.is_dir() or path.suffix == ".py"):
        raise typer.BadParameter(f"{path} is neither a folder nor a Python file")
    return path


Workdir = Annotated[
    Path | None,
    typer.Argument(
        metavar="[WORKDIR | FILE.py]",
        exists=True,
        resolve_path=True,
        show_default=False,
        callback=_folder_or_cases,
        help="A file of Python cases, or a folder of Intel's built suites.",
    ),
]
ResultsDir = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where runs are stored. Default: WORKDIR, else .steadybench."),
]
NoCheck = Annotated[
    bool,
    typer.Option(
        "--no-check", help="Let sides return different results, and cases put off or use up work."
    ),
]


NoExplain = Annotated[
    bool, typer.Option("--no-explain", help="Skip the traced launches, and name no causes.")
]


class CountedBy(StrEnum):
    HARDWARE = "hardware"
    VALGRIND = "valgrind"


Count = Annotated[
    CountedBy | None,
    typer.Option(
        case_sensitive=False, help="Also count instructions; valgrind names the functions."
    ),
]
PairThreshold = Annotated[
    float | None,
    shared.threshold(default=f"{DEFAULT_THRESHOLD}; for --count, {COUNT_THRESHOLD}"),
]


@dataclass(frozen=True)
class Observing:
    """What is measured beside the time, or in its place."""

    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            metavar="NAME",
            help="Judge this in place of the median time: device_time (the GPU's work alone), "
            "p99, max_rss and others; repeatable.",
        ),
    ] = None
    count: Count = None
    no_explain: NoExplain = False

    def applied_to(self, settings: Settings, *, here: bool = True) -> Settings:
        return with_count(structs.replace(settings, explain=not self.no_explain), self.count, here)

    def for_pairs(
        self, settings: Settings, threshold: float | None, *, here: bool = True
    ) -> Settings:
        finest = COUNT_THRESHOLD if threshold is None else None
        return structs.replace(self.applied_to(settings, here=here), count_threshold=finest)


def with_count(settings: Settings, count: CountedBy | None, here: bool = True) -> Settings:
    if count and here:
        from steadybench.runner.observers.instruction_counts import require_counter

        require_counter(count.value)
    return structs.replace(settings, count=count and count.value)


def _folder(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar="DIR", exists=True, file_okay=False, resolve_path=True, help=text
    )
    return option


def _suite(text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar="PATH", exists=True, resolve_path=True, help=text
    )
    return option


@dataclass(frozen=True)
class Choice:
    """Which benchmarks."""

    config_file: shared.ConfigFile = None
    pytest: Annotated[
        list[Path] | None,
        _suite("Tests that were written for pytest-benchmark or pytest-codspeed."),
    ] = None
    asv: Annotated[list[Path] | None, _suite("An asv suite, or the folder of its config.")] = None
    pattern: shared.Filter = None
    suites: shared.Suites = None
    backends: shared.Backends = None
    preset: shared.Preset = None
    device: shared.DeviceChoice = None
    umf: Annotated[Path | None, _folder("UMF's prefix; enables its suite.")] = None
    pytorch_root: Annotated[Path | None, _folder("A PyTorch tree; enables its suite.")] = None
    offload_prefix: Annotated[Path | None, _folder("LLVM's prefix; enables `ol` cases.")] = None
    sycl_perf_tests_dir: Annotated[Path | None, _folder("The SYCL Performance Tests.")] = None

    @property
    def names_a_build(self) -> bool:
        """These flags enable a suite, but also say which build of its library is under test."""
        return bool(self.umf or self.pytorch_root or self.offload_prefix)

    def config(self) -> Config:
        return load_config(self.config_file)

    def request(
        self,
        iterations: int | None = None,
        workdir: Path | None = None,
        metrics: list[str] | None = None,
    ) -> Request:
        places = {
            "--umf": self.umf,
            "--pytorch-root": self.pytorch_root,
            "--offload-prefix": self.offload_prefix,
            "--sycl-perf-tests-dir": self.sycl_perf_tests_dir,
        }
        file, harness = self._python_cases(None if _if_folder(workdir) else workdir)
        return Request(
            file=file,
            harness=harness,
            filter=self.pattern,
            suites=tuple(dict.fromkeys(self.suites or ())),
            backends=tuple(dict.fromkeys(name.lower() for name in self.backends or ())),
            preset=self.preset,
            device=self.device,
            iterations=iterations,
            metrics=tuple(metrics or ()),
            places={flag: path for flag, path in places.items() if path},
        )

    def _python_cases(self, file: Path | None) -> tuple[Path | None, Harness | None]:
        if len([*(self.pytest or ()), *(self.asv or ()), *filter(None, [file])]) > 1:
            raise InputError(
                "give one FILE.py, --pytest PATH or --asv PATH; "
                "for several files of tests, give their folder and a --filter"
            )
        if self.asv:
            from steadybench.plan.existing_suites import asv_folder

            return asv_folder(self.asv[0]), "asv"
        return (self.pytest[0], "pytest") if self.pytest else (file, None)


class Family(StrEnum):
    PVC, BMG, DG2 = INTEL_FAMILIES


@dataclass(frozen=True)
class Subject:
    """What is under test. With two sides, what they have in common."""

    env: Annotated[
        list[str] | None,
        typer.Option(metavar="K=V", help="A variable for the benchmarks; repeatable."),
    ] = None
    sycl: Annotated[Path | None, _folder("The root of a SYCL toolchain.")] = None
    adapter: Annotated[
        str | None, typer.Option(metavar="NAME", help="The Unified Runtime adapter to force.")
    ] = None
    driver: Annotated[Path | None, _folder("A private build of the GPU driver.")] = None
    without_gpu: Annotated[
        Family | None,
        typer.Option(
            case_sensitive=False, help="Run Intel's driver with no device, for host costs alone."
        ),
    ] = None
    target: Annotated[
        str | None,
        typer.Option(
            metavar="BACKEND:DEVICE", help="Such as level_zero:gpu. It has a history of its own."
        ),
    ] = None
    python: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="Your project's interpreter, or its virtual environment."
        ),
    ] = None

    def variant(self, workdir: Path | None = None) -> Variant:
        env, adapter = shared.variables("--env", self.env), self.adapter
        if self.target:
            target = target_of(self.target)
            if adapter not in (None, target.adapter):
                raise InputError(f"--target {self.target} contradicts --adapter {adapter}")
            env, adapter = target.env | env, target.adapter
        return Variant(
            env=env,
            sycl=self.sycl,
            adapter=adapter,
            driver=self.driver,
            without_gpu=self.without_gpu and self.without_gpu.value,
            workdir=_if_folder(workdir),
            python=self.python,
        )

    def stage(self, workdir: Path | None) -> Variant:
        """The part that says where benchmarks run, and not what is under test."""
        where = Subject(adapter=self.adapter, target=self.target)
        if self.without_gpu:  # that driver then is the machine
            where = replace(where, without_gpu=self.without_gpu, driver=self.driver)
        return where.variant(workdir)


@dataclass(frozen=True)
class Launching:
    cpus: shared.Cpus = None
    iterations: shared.Iterations = None
    timeout: shared.Timeout = None
    machine: shared.Machine = None

    @property
    def machine_id(self) -> str:
        return machine_id(self.machine)

    def settings(self, *, here: bool = True, check: bool = True) -> Settings:
        """On a cluster only the node can tell which CPUs there are."""
        return Settings(
            cpus=choose_cpus(self.cpus) if here else (),
            timeout=self.timeout or DEFAULT_TIMEOUT,
            iterations=self.iterations,
            check=check,
        )


class Method(StrEnum):
    AUTO = "auto"
    LOCKSTEP = "lockstep"
    SLICED = "sliced"
    BY_CASE = "by-case"
    ALTERNATE = "alternate"


@dataclass(frozen=True)
class PairFlags:
    """How two variants are measured against each other."""

    max_pairs: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=10_000,
            help="The most pairs for a benchmark. Default: 20; more for a finer threshold.",
        ),
    ] = None
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="S", callback=shared.positive, help="Begin no pair after this many seconds."
        ),
    ] = None
    method: Annotated[
        Method,
        typer.Option(
            case_sensitive=False,
            help="How the sides take turns. auto chooses the most precise way that is valid.",
        ),
    ] = Method.AUTO

    def ab_options(
        self, threshold: float | None, name: str = "ab", machine: str = ""
    ) -> "AbOptions":
        from steadybench.tasks.measure.ab_stop_rule import AbOptions

        return AbOptions(
            threshold=DEFAULT_THRESHOLD if threshold is None else threshold,
            max_pairs=self.max_pairs,
            budget=self.budget,
            method=self.method.value,
            name=name,
            machine=machine,
        )


def results_folder(results_dir: Path | None, workdir: Path | None) -> Path:
    return results_dir or _if_folder(workdir) or shared.DEFAULT_RESULTS_DIR


def _if_folder(path: Path | None) -> Path | None:
    return None if path is None or path.is_file() else path
