"""The folder into which `inject.c` writes: the variables that lead there, and its files."""

import os
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from steadybench.bench.launch import ALLOCATORS
from steadybench.model.benchmark import Benchmark
from steadybench.model.notes.observing import Tracing
from steadybench.runner.errors import LaunchError
from steadybench.runner.serving.answers import Allocators

Records = NDArray[np.void]

KERNEL, COPY, FILL, CALL, ALLOCATION, RELEASE, EXIT = range(7)
RECORD = np.dtype(
    [(name, "u4") for name in ("kind", "name", "correlation", "place")]
    + [(name, "i8") for name in ("start", "end", "bytes")]
)
_INJECTION = "CUDA_INJECTION64_PATH"
_LOSSES = {
    "dropped": "CUPTI had no room for them",
    "unwritten": "the temporary folder is full",
    "overlong": "a process made more than 10 million",
    "unfinished": "a process ended without waiting for its work, or the device's memory was full",
}


class ProcessTrace(NamedTuple):
    records: Records
    names: list[str]


class TraceFolder:
    """For one launch, and all the processes that it starts."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="steadybench-")
        self._path = Path(self._folder.name)

    def close(self) -> None:
        self._folder.cleanup()

    def tracing(self, benchmark: Benchmark) -> Benchmark:
        """With the variables that have it traced into this folder."""
        require_tracing(benchmark)
        launch, library = benchmark.launch, self._path / "inject.so"
        library.symlink_to(_library() or "")  # LD_PRELOAD cannot take a path with a space
        env = {
            _INJECTION: str(library),
            "STEADYBENCH_TRACE": str(self._path),
            "STEADYBENCH_TRACE_ROOTS": os.pathsep.join(_roots(launch.environment())),
        }
        if not benchmark.serves:
            code = f"compile(open({str(ALLOCATORS)!a}, 'rb').read(), 'allocators.py', 'exec')"
            env["STEADYBENCH_TRACE_PYTHON"] = f"exec({code}, {{'__name__': '__main__'}})"
        preload = {"LD_PRELOAD": (*launch.prepend.get("LD_PRELOAD", ()), str(library))}
        return benchmark.changed(env=launch.env | env, prepend=launch.prepend | preload)

    def traces(self) -> list[ProcessTrace]:
        """Of each process that started CUDA. All must have ended."""
        return [_read(file) for file in sorted(self._path.glob("*.records"))]

    def allocators(self) -> Allocators:
        """What those of all Python processes said as they exited."""
        files = self._path.glob("*.allocators")
        said = [msgspec.json.decode(file.read_bytes(), type=Allocators) for file in files]
        return Allocators(sum(one.held for one in said), sum(one.reserved for one in said))


def require_tracing(benchmark: Benchmark) -> None:
    if not _library():
        raise LaunchError(Tracing.NOT_BUILT())
    if benchmark.launch.environment().get(_INJECTION):
        raise LaunchError(Tracing.OTHER_TOOL())


def _library() -> str | None:
    spec = find_spec(f"{__package__}._inject")
    return spec.origin if spec else None


def _roots(environment: dict[str, str]) -> list[str]:
    """Where CUPTI may be, if the program brings none: a toolkit, or else our extra `cuda`."""
    nvcc = shutil.which("nvcc", path=environment.get("PATH"))
    toolkits = [environment.get(name) for name in ("CUDA_HOME", "CUDA_PATH")]
    toolkits += [nvcc and str(Path(nvcc).resolve().parents[1]), "/usr/local/cuda"]
    folders = (folder for root in toolkits if root for folder in (root, f"{root}/lib"))
    return [*folders, *filter(os.path.isabs, sys.path)]


def _read(records: Path) -> ProcessTrace:
    ending, names = records.with_suffix(".end"), records.with_suffix(".names")
    if not ending.exists():
        raise LaunchError(Tracing.LOST(how="a process that used CUDA was killed, or never exited"))
    match ending.read_text(errors="replace").split():
        case ["absent"]:
            raise LaunchError(Tracing.NO_CUPTI())
        case ["old"]:
            raise LaunchError(Tracing.REFUSED(detail="it needs a driver of CUDA 12 or later"))
        case ["displaced"]:
            raise LaunchError(Tracing.DISPLACED())
        case ["opencl"]:
            raise LaunchError(Tracing.OPENCL())
        case ["refused", *detail]:
            raise LaunchError(Tracing.REFUSED(detail=" ".join(detail)))
        case [loss]:
            raise LaunchError(Tracing.LOST(how=_LOSSES.get(loss, loss)))
    lines = names.read_text(errors="replace").split("\n") if names.exists() else []
    return ProcessTrace(np.fromfile(records, RECORD), lines)
