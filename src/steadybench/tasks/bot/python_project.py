"""A first version of the gate's install step, for a project that is plainly a Python one."""

import re
import sys
import tomllib
from pathlib import Path

import msgspec
from msgspec import Struct

# The usual names of the extras and dependency groups that benchmarks need.
_BENCHMARKS_OR_TESTS = re.compile(r"bench(marks?|marking)?|test(s|ing)?")


class _Project(Struct, rename="kebab"):
    optional_dependencies: dict[str, object] = {}


class _PyProject(Struct, rename="kebab"):
    project: _Project | None = None
    build_system: object = None
    dependency_groups: dict[str, object] = {}


def pip_arguments(folder: Path, *, with_pytest: bool) -> list[str]:
    """Editable, so that each side imports its own checkout. Empty if there is nothing for pip."""
    found, words = _pyproject(folder), []
    # A pyproject.toml may also hold nothing but a linter's settings.
    if found.project or found.build_system or (folder / "setup.py").is_file():
        extras = _wanted(found.project.optional_dependencies if found.project else {})
        words += ["-e", f".[{','.join(extras)}]" if extras else "."]
    elif (folder / "requirements.txt").is_file():
        words += ["-r", "requirements.txt"]
    words += (word for group in _wanted(found.dependency_groups) for word in ("--group", group))
    return words + ["pytest"] * with_pytest


def python_version(folder: Path) -> str:
    """The project's pinned one, else the one that its developer is using now."""
    file = folder / ".python-version"
    pinned = re.match(r"3\.\d+", file.read_text(errors="replace")) if file.is_file() else None
    return pinned[0] if pinned else f"3.{sys.version_info.minor}"


def _wanted(named: dict[str, object]) -> list[str]:
    return [name for name in named if _BENCHMARKS_OR_TESTS.fullmatch(name)]


def _pyproject(folder: Path) -> _PyProject:
    try:
        return msgspec.convert(tomllib.loads((folder / "pyproject.toml").read_text()), _PyProject)
    except (OSError, ValueError):  # it only informs a guess, which the user is asked to check
        return _PyProject()
