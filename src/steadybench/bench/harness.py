"""What the suites of other harnesses have in common: pytest's plugins, and asv."""

# Importing pathlib would slow every launch.
# ruff: noqa: PTH109, PTH112, PTH113, PTH118, PTH208
from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from zlib import crc32

from steadybench.bench.cases import Timed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SET_UP, FOR_EACH_CALL = "set-up", "for each call"
CODE_VERSION = "version of its code"
_LONGEST_NAME, _SHOWN = 300, 100
_PACKAGES: set[str] = set()  # that the project's own folders hold


class HarnessCall(Timed):
    """A call that was written for another harness, and is timed by that one's rules."""

    is_foreign = True

    def __init__(
        self,
        target: Callable[..., object],
        arguments: tuple[Any, Any] | None = None,
        *,
        gc: bool,
        timer: Callable[[], float] | None = None,
    ) -> None:
        """`arguments` are positional and named ones. `timer` gives seconds."""

        def with_arguments() -> object:
            args, kwargs = self.arguments or ((), {})
            return target(*args, **kwargs)

        super().__init__(with_arguments if arguments else target, gc=gc)
        self.target, self.arguments = target, arguments
        self.use_timer(timer)

    def use_timer(self, timer: Callable[[], float] | None) -> None:
        if timer:
            self.now = lambda: 1e9 * timer()


def shortened(name: str) -> str:
    """A parameter may be a whole document."""
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:_SHOWN]}...{crc32(name.encode(errors='replace')):08x}"


class _InstalledFirst:
    """pytest puts a project's root first on the path, which two environments would then share."""

    def __init__(self, names: set[str]) -> None:
        self._names = names

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        installed = [folder for folder in sys.path if folder.endswith("-packages")]
        spec = PathFinder.find_spec(name, installed) if name in self._names else None
        return spec if spec and spec.has_location else None


def offer_project(suite: str, root: str) -> None:
    """For a project that is not installed. It comes last on the path."""
    for project in (os.getcwd(), root):
        for folder in (os.path.join(project, "src"), project):
            sys.path += [folder] * (folder not in sys.path)
            names = os.listdir(folder) if os.path.isdir(folder) else ()
            _PACKAGES.update(n for n in names if os.path.isfile(f"{folder}/{n}/__init__.py"))
            _PACKAGES.update(name[:-3] for name in names if name.endswith(".py"))
    if os.environ.get("STEADYBENCH_INSTALLED_FIRST"):  # but never a stray package named `tests`
        sys.meta_path.insert(0, _InstalledFirst(_PACKAGES - {*suite.split("/"), "conftest"}))


def installed_copies() -> dict[str, str]:
    """For the report: the project's packages of which a copy is measured, which may be stale."""
    files = {name: str(getattr(sys.modules.get(name), "__file__", "")) for name in _PACKAGES}
    return {name: "an installed copy" for name, file in files.items() if "-packages/" in file}


def scratch_folder() -> str | None:
    """Where one side's processes may leave things for each other."""
    return os.environ.get("STEADYBENCH_SCRATCH")
