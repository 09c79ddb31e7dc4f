"""Finding the suites that a project has written for other harnesses."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from steadybench.formats.limits import read_limited
from steadybench.git.command import answer
from steadybench.model.errors import InputError

_ASV_CONFIGS = ("asv.conf.json", "asv.conf.jsonc")
_USES_FIXTURE = re.compile(
    rb"def test\w*\([^)]*\b(?:codspeed_)?benchmark\b|pytest\.mark\.(?:codspeed_)?benchmark\b"
)
_MOST_FILES = 5000  # that are read for a hint
_LARGEST_CONFIG = 2**18  # bytes; the parser of JSON with comments is slow


def asv_folder(given: Path) -> Path:
    """That of the benchmarks. `given` is it, or asv's config file, or the folder that has that."""
    configs = [given] if given.is_file() else [given / name for name in _ASV_CONFIGS]
    config = next(filter(Path.is_file, configs), None)
    if config is None:
        if (given / "__init__.py").is_file():
            return given
        raise InputError(f"--asv {given}: it has neither {_ASV_CONFIGS[0]} nor __init__.py")
    if config.suffix == ".py":
        raise InputError(
            f"--asv takes the suite's folder, not {given.name}; --filter chooses in it"
        )
    name = _settings_in(config).get("benchmark_dir", "benchmarks")
    if not (isinstance(name, str) and (config.parent / name).is_dir()):
        raise InputError(f"{config}: its benchmark_dir, {name!r}, is no folder")
    return (config.parent / name).resolve()


def _settings_in(config: Path) -> dict[str, object]:
    import json5

    if len(data := read_limited(config)) > _LARGEST_CONFIG:
        raise InputError(f"{config}: it is over the limit of {_LARGEST_CONFIG // 1024} KiB")
    try:
        settings = json5.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{config}: {str(error).replace('<string>:', 'line ')}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{config}: it is not an object of settings")
    return settings


def suites_in(folder: Path) -> list[tuple[str, str]]:
    """The flag and the path for each suite that git knows of under `folder`."""
    listed = answer(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or ""
    files = [Path(name) for name in listed.split("\0") if name]
    found = [("--asv", str(file.parent)) for file in files if file.name in _ASV_CONFIGS]
    if tests := list(_with_benchmarks(folder, files)):
        found.insert(0, ("--pytest", os.path.commonpath(tests) or "."))
    return found


def _with_benchmarks(folder: Path, files: list[Path]) -> Iterator[Path]:
    named = (f for f in files if f.suffix == ".py" and re.search("test|bench", str(f).lower()))
    for file in islice(named, _MOST_FILES):
        path = folder / file
        if path.is_file() and _USES_FIXTURE.search(path.read_bytes()):
            yield file


def advice_for(folder: Path) -> str:
    """Empty if the project has no such suite."""
    flags = [shlex.join(suite) for suite in suites_in(folder)]
    return f"this project has benchmarks of its own: add {' or '.join(flags)}" if flags else ""
