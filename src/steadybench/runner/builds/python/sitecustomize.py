"""Makes any Python import the user's modules from a side's checkout, not from the working tree.

It lets the usual finders answer first, and so needs to know no kind of editable install. It runs
in the user's interpreter, before every program: it imports nothing new, and keeps to old syntax.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

_PLACES = os.environ.get("STEADYBENCH_TREES", "").split(os.pathsep)
_TREES = [(_PLACES[at] + "/", _PLACES[at + 1] + "/") for at in range(0, len(_PLACES) - 1, 2)]
_LOG = os.environ.get("STEADYBENCH_IMPORTS")
_INSTALLED = ("/site-packages/", "/dist-packages/")
_SCRIPT = ""  # the main one, if it is in the working tree
_real_folders: dict[str, str] = {}


def _tell(*fields: str) -> None:
    if _LOG:
        try:
            with open(_LOG, "ab") as log:
                log.write(os.fsencode("\t".join(fields) + "\n"))
        except OSError:  # a worker may outlive the round
            pass


def _real(path: str) -> str:
    """Some editable installs are made of links."""
    if os.path.islink(path):
        return os.path.realpath(path)
    folder, name = os.path.split(path)
    if folder not in _real_folders:
        _real_folders[folder] = os.path.realpath(folder)
    return os.path.join(_real_folders[folder], name)


def _twin(path: str) -> str | None:
    """Where a file of the working tree is in the checkout, if it is there at all."""
    real = _real(path) + "/"
    if any(word in real for word in _INSTALLED) or real.startswith(sys.base_prefix + "/lib/python"):
        return None
    for origin, checkout in _TREES:
        if real.startswith(origin) and not real.startswith(checkout):
            return (checkout + real[len(origin) :])[:-1]
    return None


def _with_twins(folders: Sequence[str]) -> list[str]:
    """The working tree's come last, for what git ignores there, such as a generated version."""
    twins = [twin for twin in map(_twin, folders) if twin and os.path.isdir(twin)]
    return list(dict.fromkeys([*twins, *folders]))


class _Redirecting:
    def __init__(self) -> None:
        self._asking: set[str] = set()  # some finders ask all the others in their turn

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._asking:
            return None
        self._asking.add(name)
        try:
            spec = self._usual(name, path, target)
        finally:
            self._asking.discard(name)
        return spec and self._redirected(name, spec)

    def _usual(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None
    ) -> ModuleSpec | None:
        for finder in list(sys.meta_path):
            find = None if finder is self else getattr(finder, "find_spec", None)
            spec: ModuleSpec | None = find and find(name, path, target)
            if spec is not None:
                return spec
        # This side may have a module that the working tree has lost, or lack one that git ignores.
        folders = [one for one in path or sys.path if isinstance(one, str)]
        others = [one for one in _with_twins(folders) if one not in folders]
        spec = PathFinder.find_spec(name, others + _in_working_tree(folders))
        return spec if spec and spec.has_location and not _is_absent(spec.origin or "") else None

    def _redirected(self, name: str, spec: ModuleSpec) -> ModuleSpec:
        file, folders = spec.origin if spec.has_location else None, spec.submodule_search_locations
        twin = file and _twin(file)
        if file and twin and not _is_harness(file):
            return self._from_checkout(name, spec, _real(file), twin)
        if not file and folders and any(map(_twin, folders)):  # a namespace package
            spec.submodule_search_locations = _with_twins(list(folders))
        elif _LOG and file and any(word in file for word in _INSTALLED):
            parent = sys.modules.get(name.rpartition(".")[0])
            if not getattr(parent, "__file__", None):  # so it is at the top, or in a namespace
                _tell("installed", name, os.path.dirname(file) if folders else file)
        return spec

    def _from_checkout(self, name: str, spec: ModuleSpec, file: str, twin: str) -> ModuleSpec:
        from importlib.util import spec_from_file_location

        folders = spec.submodule_search_locations
        if folders is not None:
            folders = list(dict.fromkeys([os.path.dirname(twin), *_with_twins(list(folders))]))
        own = None
        if os.path.isfile(twin):
            own = spec_from_file_location(name, twin, submodule_search_locations=folders)
        else:  # a module may have been a package, or the reverse
            above = os.path.dirname(twin if folders is None else os.path.dirname(twin))
            own = PathFinder.find_spec(name, [above])
        if own and own.has_location:
            return own
        if _is_absent(file):
            raise ModuleNotFoundError(f"No module named {name!r} at this commit", name=name)
        _tell("borrowed", file)
        spec.submodule_search_locations = folders
        return spec


def _is_absent(file: str) -> bool:
    """Whether it is a file of the working tree that this side's commit is meant not to have."""
    for origin, checkout in _TREES:
        if file.startswith(origin) and not os.path.exists(checkout + file[len(origin) :]):
            with open(os.path.join(os.path.dirname(checkout[:-1]), "differing"), "rb") as listing:
                return os.fsencode(file[len(origin) :]) in listing.read().split(b"\0")
    return False


def _is_harness(file: str) -> bool:
    """A script that is run from the working tree keeps any new module beside it."""
    is_beside = bool(_SCRIPT) and os.path.dirname(_real(file)) == os.path.dirname(_SCRIPT)
    return is_beside and _is_absent(_real(file))


def _in_working_tree(folders: Sequence[str]) -> list[str]:
    return [
        origin + folder[len(checkout) :]
        for folder in folders
        for origin, checkout in _TREES
        if (folder + "/").startswith(checkout) and os.path.isdir(origin + folder[len(checkout) :])
    ]


def _run_the_users_own() -> None:
    """This module hides any other of its name."""
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    spec = PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    _tell("started")
    if getattr(sys, "argv", None) and os.path.isfile(sys.argv[0]) and _twin(sys.argv[0]):
        _SCRIPT = _real(sys.argv[0])
        _tell("script", _SCRIPT)
    sys.meta_path.insert(0, _Redirecting())
    # For a finder that goes before ours and reads this path itself, as pytest's does.
    sys.path[:] = [one for folder in sys.path for one in _with_twins([folder])]
    _run_the_users_own()
