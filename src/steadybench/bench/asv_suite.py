"""Serves the benchmarks of an asv suite, by asv's rules. asv itself need not be installed."""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH100, PTH103, PTH105, PTH110, PTH118, PTH120, PTH123
from __future__ import annotations

import inspect
import os
import pickle
import re
import subprocess
import sys
from hashlib import sha256
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from itertools import product
from pkgutil import iter_modules
from tempfile import mkdtemp
from textwrap import dedent

from steadybench.bench import harness, seeds
from steadybench.bench.cases import Case, Skipped
from steadybench.bench.channel import TAKES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterator, Sequence
    from types import ModuleType
    from typing import Any, NoReturn

_KIND = re.compile(r"(time|peakmem|mem|timeraw|track)_.|(Time|PeakMem|Mem|Timeraw|Track)[A-Z_].")
_ADDRESS = re.compile(r"(?s)^(<.*) at 0x[\da-fA-F]+>$")
_CACHE_FILE = "cache.pickle"
_STARTED_IN = os.getcwd()  # noqa: PTH109


class _Benchmark:
    """A function, with the attributes that it, its class and its module give it."""

    def __init__(self, name: str, kind: str, function: Any, holders: Sequence[object]) -> None:
        self.name, self.kind, self.function = name, kind, function
        self._holders = [function, *holders]
        self.set_ups, self.tear_downs = self._hooks("setup")[::-1], self._hooks("teardown")
        self.set_up_cache = self.attribute("setup_cache")

    def attribute(self, name: str, default: Any = None) -> Any:
        values = (getattr(holder, name, None) for holder in self._holders)
        return next((value for value in values if value is not None), default)

    def _hooks(self, name: str) -> list[Any]:
        """In any capitals, so that unittest's `setUp` is one."""
        hooks = (getattr(one, k) for one in self._holders for k in dir(one) if k.lower() == name)
        return [hook for hook in hooks if hook is not None]

    def combinations(self) -> Iterator[tuple[dict[str, str], tuple[object, ...]]]:
        """The texts of the parameters by their names, and their values."""
        axes = list(self.attribute("params", ()))
        axes = [axes] if axes and not isinstance(axes[0], (tuple, list)) else list(map(list, axes))
        names = [*map(str, self.attribute("param_names", ()))][: len(axes)]
        names += [f"param{number + 1}" for number in range(len(names), len(axes))]
        for texts, values in zip(product(*map(_texts, axes)), product(*axes)):  # noqa: B905
            yield dict(zip(names, texts)), values  # noqa: B905

    def version(self) -> str:
        """The one that asv stores, so that an imported history goes on while the code stands."""
        given = self.attribute("version")
        if given is not None:
            return str(given)
        texts, open_class = [], None
        for function in filter(None, (self.function, *self.set_ups, self.set_up_cache)):
            text = _source_of(function)
            if not text:
                continue
            path = function.__qualname__.split(".") if inspect.ismethod(function) else []
            owner = path[-2] if len(path) > 1 else None
            if owner:
                heading = f"class {owner}:\n" * (owner != open_class)
                text = heading + "    " + text.replace("\n", "\n    ")
            texts.append(text)
            open_class = owner
        return sha256("\n\n".join(texts).rstrip().encode()).hexdigest()


def _source_of(function: Any) -> str:
    if hasattr(function, "pretty_source"):
        return dedent(function.pretty_source).lstrip()
    try:
        return dedent("\n".join(line.rstrip() for line in inspect.getsourcelines(function)[0]))
    except (TypeError, OSError):
        return ""


def _texts(values: Sequence[object]) -> list[str]:
    texts = [_ADDRESS.sub(r"\1>", repr(value)) for value in values]
    numbered = (
        f"{text} ({texts[:at].count(text)})" if texts.count(text) > 1 else text
        for at, text in enumerate(texts)
    )
    return [harness.shortened(text.strip("'")) for text in numbered]


class _AsvCase(Case):
    def __init__(
        self, benchmark: _Benchmark, texts: dict[str, str], values: Sequence[object], folder: str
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

        def tear_down() -> None:
            for hook in benchmark.tear_downs:
                hook(*values)

        timed = harness.HarnessCall(
            (lambda: function(*values)) if values else function,
            gc=benchmark.kind != "time",  # timeit turns it off
            timer=benchmark.attribute("timer"),
        )
        timed.settings = {harness.CODE_VERSION: benchmark.version()[:8]}
        if benchmark.set_ups:
            timed.before, timed.after = set_up, tear_down
        yield timed
        if not benchmark.set_ups:
            tear_down()

    def is_skip(self, error: BaseException) -> bool:
        return super().is_skip(error) or type(error).__name__ == "SkipNotImplemented"


def _cached(benchmark: _Benchmark, folder: str) -> tuple[object, ...]:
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
    found = (one for one in _discovered(folder) if isinstance(one, _Benchmark))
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


class _Broken(Case):
    """A module that cannot be imported. It fails, and the others are measured."""

    def __init__(self, name: str, error: BaseException) -> None:
        def fail() -> NoReturn:
            raise error

        super().__init__(fail, {})
        self.label, self.code = name, None


def cases_in(folder: str) -> list[Case]:
    cases: list[Case] = []
    for found in _discovered(folder):
        if isinstance(found, _Benchmark):
            if not cases:
                found.version()  # which fills caches that each worker would otherwise fill again
            cases += (_AsvCase(found, *chosen, folder) for chosen in found.combinations())
        else:
            cases.append(found)
    return cases


def _discovered(folder: str) -> Iterator[_Benchmark | _Broken]:
    """The folder is a package of its own name, which comes before any namesake on the path."""
    above, name = os.path.split(os.path.abspath(folder))
    harness.offer_project(folder, above)
    spec = PathFinder.find_spec(name, [above])
    assert spec
    package = sys.modules[name] = module_from_spec(spec)
    if spec.loader:
        spec.loader.exec_module(package)
    names = set()
    for found in _walked(package):
        if isinstance(found, _Broken) or found.name not in names:  # a class may have two names
            names.add(found.name)
            yield found


def _walked(module: ModuleType) -> Iterator[_Benchmark | _Broken]:
    yield from _benchmarks_of(module)
    for _, name, _ in iter_modules(getattr(module, "__path__", ()), f"{module.__name__}."):
        try:
            yield from _walked(import_module(name))
        except (Exception, SystemExit) as error:
            yield _Broken(name.partition(".")[2], error)


def _benchmarks_of(module: ModuleType) -> Iterator[_Benchmark]:
    path = module.__name__.split(".")[1:]
    for key, value in list(vars(module).items()):
        if key.startswith("_"):
            continue
        if inspect.isfunction(value):
            for name, kind in _identified(key, value, [*path, value.__name__]):
                yield _Benchmark(name, kind, value, [module])
        elif inspect.isclass(value) and not inspect.isabstract(value):
            for member, method in inspect.getmembers(value, inspect.isroutine):
                for name, kind in _identified(member, method, [*path, value.__name__, member]):
                    instance = value()
                    yield _Benchmark(name, kind, getattr(instance, member), [instance, module])


def _identified(key: str, function: object, path: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Its name and its kind, if it is a benchmark."""
    name = getattr(function, "benchmark_name", None)
    kind = _KIND.match(name.rpartition(".")[2] if name else key)
    is_python = inspect.isfunction(function) or inspect.ismethod(function)
    if kind and is_python and not getattr(function, "skip_benchmark", False):
        yield name or ".".join(path), (kind[1] or kind[2]).lower()
