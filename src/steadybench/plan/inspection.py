"""Untimed launches that show what serves a benchmark, made in its exact environment."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from steadybench.machine.sycl import LISTERS, LOADER_LOG, DeviceListing, read_listing
from steadybench.model.benchmark import Launch
from steadybench.plan.survey import PROBE, Survey, survey
from steadybench.runner.process.launcher import Launcher

TIMEOUT = 120.0
# With these, glibc's loader resolves a program's libraries and symbols, says so, and runs nothing.
_TRACE = {"LD_TRACE_LOADED_OBJECTS": "1"}
_BINDINGS = {"LD_WARN": "1", "LD_BIND_NOW": "1", "LD_DEBUG": "bindings"}
_LIBRARY = re.compile(r"^\t(?:(\S+) => )?(.+) \(0x\w+\)$", re.MULTILINE)
_MALLOC = re.compile(r"binding file \S*/libc\.so\S* \[0\] to (.+) \[0\]: normal symbol `malloc'")
_INITIALISED = re.compile(r"calling init: (.+)")
_LOADER_NAME = re.compile(rb"/ld(?:-linux|64\.so)")
_ABOVE_LEVEL_ZERO = {"libsycl", "libsycl-preview", "libur_loader"}
_HEAD_BYTES = 1 << 16


class Sighting(NamedTuple):
    listing: DeviceListing
    libraries: tuple[str, ...]  # all that the lister loaded, if asked for
    problem: str | None


class Linkage(NamedTuple):
    libraries: dict[str, str]  # from the name asked for to the file found
    malloc: str | None  # the file that defines it
    static: bool = False


class Inspector:
    """Each distinct environment is looked at once."""

    def __init__(self, launcher: Launcher, sycl: Path | None, *, libraries: bool = False) -> None:
        self._launcher, self._sycl, self._libraries = launcher, sycl, libraries
        self._sightings: dict[object, Sighting | None] = {}
        self._surveys: dict[object, Survey] = {}
        self._direct: dict[object, bool] = {}
        self._linkages: dict[object, Linkage | None] = {}

    def sighting(self, launch: Launch) -> Sighting | None:
        """None where the toolchain has no device lister."""
        key = _environment_key(launch)
        if key not in self._sightings:
            self._sightings[key] = self._sight(launch.environment())
        return self._sightings[key]

    def level_zero(self, launch: Launch) -> Survey:
        """What a program that calls Level Zero itself finds."""
        key = _environment_key(launch)
        if key not in self._surveys:
            env = launch.environment()
            self._surveys[key] = survey((*PROBE, "l0"), env, self._launcher, opening=True)
        return self._surveys[key]

    def linkage(self, launch: Launch) -> Linkage | None:
        """None where the loader cannot tell, as for a program that is not there yet."""
        key = (launch.command[0], launch.cwd, _environment_key(launch))
        if key not in self._linkages:
            self._linkages[key] = self._link(launch)
        return self._linkages[key]

    def calls_level_zero(self, launch: Launch) -> bool:
        """Itself, and with no adapter. Only a program that is built already can show that."""
        if (key := (launch.command[0], launch.cwd)) not in self._direct:
            _, head = _executable(key[0], launch.environment(), Path(launch.cwd or ""))
            linkage = self.linkage(launch) if b"libze_loader" in head else None
            names = _library_names(linkage)
            self._direct[key] = "libze_loader" in names and not names & _ABOVE_LEVEL_ZERO
        return self._direct[key]

    def is_on_unified_runtime(self, launch: Launch) -> bool:
        """Whether the program, or one that it is given as `env` is, links to SYCL or its loader."""
        linkages = (self.linkage(replace(launch, command=(word,))) for word in launch.command)
        return any(_library_names(one) & _ABOVE_LEVEL_ZERO for one in linkages)

    def _sight(self, env: dict[str, str]) -> Sighting | None:
        # Another toolchain's lister would speak of another runtime.
        path = str(self._sycl / "bin") if self._sycl else env.get("PATH")
        lister = next(filter(None, (shutil.which(name, path=path) for name in LISTERS)), None)
        if lister is None:
            return None
        env = env | LOADER_LOG | ({"LD_DEBUG": "libs"} if self._libraries else {})
        done = self._launcher.run([lister, "--verbose"], env=env, timeout=TIMEOUT)
        listing = read_listing(done.stdout, done.stderr)
        problem = done.problem and "; ".join([f"{lister}: {done.problem}", *listing.trouble])
        return Sighting(listing, tuple(_INITIALISED.findall(done.stderr)), problem)

    def _link(self, launch: Launch) -> Linkage | None:
        env = launch.environment()
        cwd = launch.cwd if launch.cwd and Path(launch.cwd).is_dir() else "."
        program, head = _executable(launch.command[0], env, Path(cwd))
        if not head.startswith(b"\x7fELF"):
            return None
        if not _LOADER_NAME.search(head):
            return None if b"/ld-" in head else Linkage({}, None, static=True)
        env = env | _TRACE | (_BINDINGS if env.get("LD_PRELOAD") else {})
        done = self._launcher.run([program], env=env, cwd=cwd, timeout=TIMEOUT)
        libraries = {name or file: file for name, file in _LIBRARY.findall(done.stdout)}
        malloc = _MALLOC.search(done.stderr)
        return Linkage(libraries, malloc and malloc[1]) if libraries else None


def _library_names(linkage: Linkage | None) -> set[str]:
    return {name.partition(".")[0] for name in linkage.libraries} if linkage else set()


def _environment_key(launch: Launch) -> object:
    return frozenset(launch.env.items()), frozenset(launch.prepend.items()), launch.unset


def _executable(name: str, env: dict[str, str], cwd: Path) -> tuple[str, bytes]:
    """The file that the kernel would load, which for a script is its interpreter, and its start."""
    found = (
        str((cwd / name).absolute()) if "/" in name else shutil.which(name, path=env.get("PATH"))
    )
    head = _head(found or "")
    if script := re.match(rb"#! *(/\S+)", head):
        found = os.fsdecode(script[1])
        head = _head(found)
    return found or "", head


def _head(path: str) -> bytes:
    if not (os.access(path, os.R_OK | os.X_OK) and Path(path).is_file()):
        return b""
    with Path(path).open("rb") as file:
        return file.read(_HEAD_BYTES)
