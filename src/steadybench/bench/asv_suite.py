"""Serves the benchmarks of an asv suite, by asv's rules. asv itself need not be installed."""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH103, PTH105, PTH110, PTH118, PTH120, PTH123
from __future__ import annotations

import inspect
import os
import pickle
import subprocess
import sys
from hashlib import sha256
from tempfile import mkdtemp

from steadybench.bench import harness, seeds
from steadybench.bench.asv_discovery import Benchmark, Broken, discovered
from steadybench.bench.cases import Case, Skipped
from steadybench.bench.channel import TAKES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Sequence

_CACHE_FILE = "cache.pickle"
_STARTED_IN = os.getcwd()  # noqa: PTH109


class _AsvCase(Case):
    def __init__(
        self, benchmark: Benchmark, texts: dict[str, str], values: Sequence[object], folder: str
    ) -> None:
        super().__init__(self._set_up, {})
        self._benchmark, self._texts, self._values, self._folder = benchmark, texts, values, folder
        self.code = getattr(benchmark.function, "__code__", None)
        self.is_peak_memory = benchmark.kind == "peakmem"

    def listed(self) -> dict[str, object]:
        benchmark = self._benchmark
        warm_up = benchmark.attribute("warmup_time", -1)
        return {
            "sweep": benchmark.name,
            "parameters": self._texts,
            "unit": "B" if benchmark.kind in ("peakmem", "mem") else "ns",
            **({"warm_up": float(warm_up)} if warm_up >= 0 else {}),
            "takes": sorted(TAKES - {"renew"}),  # it has a set-up for each call, or none
            "once": self.is_peak_memory,
        }

    def _set_up(self) -> Generator[harness.HarnessCall, None, None]:
        benchmark = self._benchmark
        if benchmark.kind not in ("time", "peakmem"):
            raise Skipped(f"steadybench does not run asv's {benchmark.kind}_ benchmarks")
        if self._values in benchmark.attribute("skip_params", ()):
            raise Skipped("it skips these parameters")
        values = (*_cached(benchmark, self._folder), *self._values)
        function = benchmark.function

        def set_up() -> None:
            try:
                for hook in benchmark.set_ups:
                    hook(*values)
            except NotImplementedError as error:
                raise Skipped(str(error) or "its setup raised NotImplementedError") from None
            self._is_set_up = True
            timed.use_timer(benchmark.attribute("timer"))  # which a set-up may choose

        def tear_down() -> None:
            self._is_set_up = False
            for hook in benchmark.tear_downs:
                hook(*values)

        timed = harness.HarnessCall(
            (lambda: function(*values)) if values else function,
            gc=benchmark.kind != "time",  # timeit turns it off
            timer=benchmark.attribute("timer"),
        )
        timed.settings = {harness.CODE_VERSION: benchmark.version()[:8]}
        self._is_set_up = not benchmark.set_ups
        if benchmark.set_ups:
            timed.before, timed.after = set_up, tear_down
        yield timed
        if self._is_set_up:  # it has no set-up, or a call has failed
            tear_down()

    def is_skip(self, error: BaseException) -> bool:
        return super().is_skip(error) or type(error).__name__ == "SkipNotImplemented"


def _cached(benchmark: Benchmark, folder: str) -> tuple[object, ...]:
    """Moves into a folder of its own, with the files of its `setup_cache`. Gives what that gave.

    A side makes each cache once, in another process, whose memory is then no benchmark's.
    """
    if not benchmark.set_up_cache:
        os.chdir(mkdtemp(dir=harness.scratch_folder()))
        return ()
    code = inspect.unwrap(benchmark.set_up_cache).__code__
    name = sha256(f"{code.co_filename}:{code.co_firstlineno}".encode()).hexdigest()[:16]
    place = os.path.join(harness.scratch_folder() or mkdtemp(), name)
    os.makedirs(place, exist_ok=True)
    if not os.path.exists(os.path.join(place, _CACHE_FILE)):
        server = os.path.join(os.path.dirname(__file__), "__main__.py")
        command = [sys.executable, server, "--setup-cache", folder, benchmark.name, place]
        done = subprocess.run(command, cwd=_STARTED_IN, stderr=subprocess.PIPE, check=False)
        if done.returncode:
            log = done.stderr.decode(errors="replace").strip()
            print(log, file=sys.stderr)
            last = log.rpartition("\n")[2] or f"exit status {done.returncode}"
            raise RuntimeError(f"its setup_cache failed: {last}")
    os.chdir(place)
    with open(_CACHE_FILE, "rb") as file:
        value = pickle.load(file)
    return () if value is None else (value,)


def make_cache(folder: str, name: str, place: str) -> None:
    seeds.seed_from_now_on()
    found = (one for one in discovered(folder) if isinstance(one, Benchmark))
    benchmark = next(one for one in found if one.name == name)
    os.chdir(place)
    for hook in benchmark.set_ups:  # such as a module's, which sets up a framework
        if not inspect.ismethod(hook) and _needs_no_arguments(hook):
            hook()
    value = pickle.dumps(benchmark.set_up_cache())
    with open(os.path.join(place, f"{_CACHE_FILE}.new"), "wb") as file:
        file.write(value)
    os.replace(file.name, os.path.join(place, _CACHE_FILE))


def _needs_no_arguments(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return False
    return True


def cases_in(folder: str) -> list[Case]:
    cases: list[Case] = []
    for found in discovered(folder):
        if isinstance(found, Benchmark):
            if not cases:
                found.version()  # which fills caches that each worker would otherwise fill again
            try:
                cases += [_AsvCase(found, *chosen, folder) for chosen in found.combinations()]
            except Exception as error:
                cases.append(Broken(found.name, error))
        else:
            cases.append(found)
    return cases
