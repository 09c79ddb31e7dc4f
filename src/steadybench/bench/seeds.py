"""The usual random generators, seeded alike on every side. None is imported from here."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from importlib.machinery import ModuleSpec
    from typing import Any

_SEED = 0
_SEEDERS: dict[str, Callable[[Any], object]] = {
    "random": lambda module: module.seed(_SEED),
    "numpy.random": lambda module: module.seed(_SEED),
    "torch": lambda module: module.manual_seed(_SEED),
    # Seeding CuPy would start a device. A generator that it makes later reads CUPY_SEED.
    "cupy.random": lambda module: module.reset_states(),
}
_CUPY_STATES = "_random_states"  # its generators, by device
_GENERATORS = frozenset({"Random", "RandomState", "Generator"})  # their classes' names


class _SeedOnImport:
    """An import hook, for data that the file makes at its top, and for imports inside a set-up."""

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        others = (one for one in sys.meta_path if one is not self and hasattr(one, "find_spec"))
        specs = (finder.find_spec(name, *where) for finder in others)
        spec: Any = next(filter(None, specs), None) if name in _SEEDERS else None
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _SeedingLoader(spec.loader)
        return spec  # type: ignore[no-any-return]


class _SeedingLoader:
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _seed(module.__name__)


def seed_from_now_on() -> None:
    os.environ.setdefault("CUPY_SEED", str(_SEED))
    sys.meta_path.insert(0, _SeedOnImport())
    seed_all()


def seed_all() -> None:
    for name in _SEEDERS.keys() & sys.modules.keys():
        _seed(name)


def _seed(name: str) -> None:
    try:  # noqa: SIM105
        _SEEDERS[name](sys.modules[name])
    except AttributeError:  # the user's own module of that name
        pass


def _states() -> list[object]:
    """They differ after a call that drew random numbers."""
    random, numpy, torch = map(sys.modules.get, ("random", "numpy.random", "torch"))
    found: list[object] = []
    if random and hasattr(random, "getstate"):
        found.append(random.getstate())
    if numpy:
        found.append([getattr(part, "tobytes", part.__repr__)() for part in numpy.get_state()])
    if torch and hasattr(torch, "get_rng_state"):
        found.append(torch.get_rng_state().tolist())
        for api in (torch.cuda, getattr(torch, "xpu", None)):
            found += [api.get_rng_state().tolist()] if api and api.is_initialized() else []
    return found


class _AskedStates(dict):  # type: ignore[type-arg]
    was_asked = False

    def get(self, *key: Any) -> Any:
        self.was_asked = True
        return super().get(*key)


class DrawWatch:
    """Whether the usual generators are drawn from, between its creation and `has_drawn`.

    CuPy's have no state that can be read, but each draw looks up that of its device.
    """

    def __init__(self) -> None:
        self._before, self._asked = _states(), _AskedStates()
        self._cupy = getattr(sys.modules.get("cupy.random._generator"), "__dict__", {})
        if _CUPY_STATES in self._cupy:
            self._asked.update(self._cupy[_CUPY_STATES])
            self._cupy[_CUPY_STATES] = self._asked

    def has_drawn(self) -> bool:
        if self._cupy.get(_CUPY_STATES) is self._asked:
            self._cupy[_CUPY_STATES] = dict(self._asked)
        return self._asked.was_asked or _states()[: len(self._before)] != self._before


def has_generator(inputs: Iterable[object]) -> bool:
    return any(type(one).__name__ in _GENERATORS for one in inputs)
