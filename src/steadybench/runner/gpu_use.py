"""Which GPU each benchmark's processes really use, and its state, stamped on their results."""

import os
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec import structs

from steadybench.machine.gpu import Gpu, GpuWatch
from steadybench.machine.gpu_files import NVIDIA_FILE
from steadybench.model.benchmark import Benchmark
from steadybench.model.hardware import GpuState
from steadybench.model.result import Key, Result, result_of
from steadybench.runner.process import procfs
from steadybench.runner.process.launcher import Launcher

# A launch is looked at after this many seconds, in which no runtime starts a GPU, and from then on
# after this share of its age, so that looking costs it under 1%.
_SHORTEST_PAUSE, _PAUSE_SHARE = 0.03, 0.1


class _Seen(NamedTuple):
    gpu: Gpu | None
    state: GpuState | None


class GpuUse:
    """On a machine without a GPU's device files, it looks at no process."""

    def __init__(self, gpus: GpuWatch, launcher: Launcher) -> None:
        self._gpus, self._launcher = gpus, launcher
        # What the processes of each program that runs to its end had open, at the most.
        self._opened: dict[str, dict[int, Counter[str]]] = {}
        self._of_side: dict[int, _Seen] = {}  # of the served case that is being measured
        self.nvidia_users: set[Key] = set()  # benchmarks that have opened such a GPU, on any side

    def state(self, benchmark: Benchmark) -> GpuState | None:
        return self._read(benchmark, self._followed(benchmark)).state

    def look_at(self, side: int, benchmark: Benchmark, pid: int) -> None:
        """For a serving program, right after its last timed call. `stamped` takes what is seen."""
        opened = self._opened_by(pid)
        self._note_nvidia(benchmark, opened)
        if gpu := self._gpus.used_by(opened):
            self._of_side[side] = self._read(benchmark, gpu)

    def used_by(self, pid: int) -> Gpu | None:
        """By that process or its descendants."""
        return self._gpus.used_by(self._opened_by(pid))

    def has_opened_nvidia(self, benchmark: Benchmark, pid: int | None = None) -> bool:
        """That process, or else the launch that was followed."""
        return _has_nvidia(
            self._opened_by(pid) if pid else self._opened.get(repr(benchmark.launch), {})
        )

    def facts(self, benchmark: Benchmark, pid: int | None = None) -> dict[str, object]:
        """A result's `gpu` and `device`: of that process, or else of the launch just followed."""
        seen = self._read(benchmark, self.used_by(pid) if pid else self._followed(benchmark))
        return {
            "gpu": seen.state,
            "device": _name(result_of(benchmark, status="skipped"), benchmark, seen.gpu),
        }

    @contextmanager
    def following(self, benchmark: Benchmark) -> Iterator[None]:
        """Around a launch that runs to its end. Only a benchmark's first is watched."""
        if not self._gpus.has_files or (launch := repr(benchmark.launch)) in self._opened:
            yield
            return
        earlier, started, over = procfs.family(os.getpid()), time.monotonic(), threading.Event()
        opened = self._opened[launch] = defaultdict(Counter)

        def watch() -> None:
            while not over.wait(max(_SHORTEST_PAUSE, _PAUSE_SHARE * (time.monotonic() - started))):
                for pid in procfs.family(os.getpid()) - earlier:
                    opened[pid] = opened[pid] | self._gpus.opened_by(pid)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            over.set()
            watcher.join()
            self._note_nvidia(benchmark, opened)

    def stamped(
        self, benchmark: Benchmark, sides: dict[int, list[Result]], before: GpuState | None
    ) -> dict[int, list[Result]]:
        """With the GPU's name and its latest state, unless the state `before` was disturbed."""
        looked, self._of_side = self._of_side, {}
        followed = self._followed(benchmark)
        now: dict[Gpu | None, _Seen] = {}
        stamped = {}
        for side, results in sides.items():
            told, seen = self._told(results), looked.get(side)
            if seen is None or (told and told is not seen.gpu):
                gpu = told or followed
                seen = now[gpu] = now.get(gpu) or self._read(benchmark, gpu)
            state = before if before and before.disturbance else seen.state
            stamped[side] = [
                structs.replace(one, gpu=state, device=_name(one, benchmark, seen.gpu))
                for one in results
            ]
        return stamped

    def _opened_by(self, pid: int) -> dict[int, Counter[str]]:
        family = procfs.family(pid) if self._gpus.has_files else ()
        return {each: self._gpus.opened_by(each) for each in family}

    def _note_nvidia(self, benchmark: Benchmark, opened: dict[int, Counter[str]]) -> None:
        if _has_nvidia(opened):
            self.nvidia_users.add(benchmark.key)

    def _followed(self, benchmark: Benchmark) -> Gpu | None:
        opened = self._opened and self._opened.get(repr(benchmark.launch))
        return self._gpus.used_by(opened.copy()) if opened else None

    def _told(self, results: Iterable[Result]) -> Gpu | None:
        """The one that the program says it used."""
        address = next(filter(None, (one.evidence.get("address") for one in results)), None)
        return self._gpus.at(address) if address else None

    def _read(self, benchmark: Benchmark, gpu: Gpu | None) -> _Seen:
        gpu = gpu or self._gpus.serving(benchmark)
        return _Seen(gpu, self._gpus.read(benchmark, self._launcher.alive, gpu))


def _has_nvidia(opened: dict[int, Counter[str]]) -> bool:
    return any(NVIDIA_FILE.fullmatch(name) for files in opened.values() for name in files)


def _name(result: Result, benchmark: Benchmark, gpu: Gpu | None) -> str:
    """A device that planning has proven is named by the run."""
    if result.device or "device" in benchmark.proof.evidence:
        return result.device
    return result.evidence.get("device") or (gpu.name if gpu else "")
