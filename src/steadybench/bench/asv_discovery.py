"""Finding the benchmarks of an asv suite, with their attributes and parameters, by asv's rules."""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH100, PTH120
from __future__ import annotations

import inspect
import os
import re
import sys
from hashlib import sha256
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from itertools import product
from pkgutil import iter_modules
from textwrap import dedent

from steadybench.bench import harness
from steadybench.bench.cases import Case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from types import ModuleType
    from typing import Any, NoReturn

_KIND = re.compile(r"(time|peakmem|mem|timeraw|track)_.|(Time|PeakMem|Mem|Timeraw|Track)[A-Z_].")
_ADDRESS = re.compile(r"(?s)^(<.*) at 0x[\da-fA-F]+>$")


class Benchmark:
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


class Broken(Case):
    """A module or parameters that cannot be read. It fails, and the others are measured."""

    def __init__(self, name: str, error: BaseException) -> None:
        def fail() -> NoReturn:
            raise error

        super().__init__(fail, {})
        self.label, self.code, self._error = name, None, error

    def listed(self) -> dict[str, object]:
        return {**super().listed(), "error": f"{type(self._error).__name__}: {self._error}"}


def discovered(folder: str) -> Iterator[Benchmark | Broken]:
    """The folder is a package of its own name, which comes before any namesake on the path."""
    above, name = os.path.split(os.path.abspath(folder))
    harness.offer_project(folder, above)
    _set_variables(above)
    spec = PathFinder.find_spec(name, [above])
    assert spec
    package = sys.modules[name] = module_from_spec(spec)
    if spec.loader:
        spec.loader.exec_module(package)
    names = set()
    for found in _walked(package):
        if isinstance(found, Broken) or found.name not in names:  # a class may have two names
            names.add(found.name)
            yield found


def _set_variables(above: str) -> None:
    """Those of asv's that need no environment or build of its making."""
    parts = above.split("/")
    folders = ("/".join(parts[:end]) for end in range(len(parts), 0, -1))
    configs = (f"{one}/asv.conf.{suffix}" for one in folders for suffix in ("json", "jsonc"))
    config = next(filter(os.path.exists, configs), f"{above}/")
    os.environ.update(ASV="true", ASV_CONF_DIR=os.path.dirname(config), ASV_ENV_DIR=sys.prefix)


def _walked(module: ModuleType) -> Iterator[Benchmark | Broken]:
    yield from _benchmarks_of(module)
    for _, name, _ in iter_modules(getattr(module, "__path__", ()), f"{module.__name__}."):
        try:
            yield from _walked(import_module(name))
        except (Exception, SystemExit) as error:
            yield Broken(name.partition(".")[2], error)


def _benchmarks_of(module: ModuleType) -> Iterator[Benchmark]:
    path = module.__name__.split(".")[1:]
    for key, value in list(vars(module).items()):
        if key.startswith("_"):
            continue
        if inspect.isfunction(value):
            for name, kind in _identified(key, value, [*path, value.__name__]):
                yield Benchmark(name, kind, value, [module])
        elif inspect.isclass(value) and not inspect.isabstract(value):
            for member, method in inspect.getmembers(value, inspect.isroutine):
                for name, kind in _identified(member, method, [*path, value.__name__, member]):
                    instance = value()
                    yield Benchmark(name, kind, getattr(instance, member), [instance, module])


def _identified(key: str, function: object, path: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Its name and its kind, if it is a benchmark."""
    name = getattr(function, "benchmark_name", None)
    kind = _KIND.match(name.rpartition(".")[2] if name else key)
    is_python = inspect.isfunction(function) or inspect.ismethod(function)
    if kind and is_python and not getattr(function, "skip_benchmark", False):
        yield name or ".".join(path), (kind[1] or kind[2]).lower()
