"""A suite's own build commands, run again when they or the toolchain have changed."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from steadybench.model.benchmark import Benchmark
from steadybench.model.progress import Progress
from steadybench.runner.process import Launcher
from steadybench.suites.toolchain import compiler_in, library_in

_STAMP = ".steadybench-built"
_TIMEOUT = 6 * 3600.0
_LOG_LINES = 20


def toolchain_files(sycl: Path | None) -> list[Path]:
    return [file for file in (compiler_in(sycl), library_in(sycl, "libsycl.so")) if file]


def toolchain_id(sycl: Path | None) -> str:
    """It changes when the toolchain is another, or is built or installed again."""
    files = [(file.stat().st_size, file.stat().st_mtime_ns) for file in toolchain_files(sycl)]
    return hashlib.sha256(repr((sycl, files)).encode(errors="replace")).hexdigest()[:12]


def build_if_due(
    commands: Sequence[Sequence[str]],
    setting: Benchmark,
    path: Path,
    toolchain: str,
    launcher: Launcher,
    progress: Progress,
) -> str | None:
    """Why the build failed, if it did. `setting` gives the suite, environment and folder."""
    stamp = path / _STAMP
    recipe = f"{toolchain}\n{commands!a}\n"
    if stamp.is_file() and stamp.read_text(errors="replace") == recipe:
        return None
    stamp.unlink(missing_ok=True)  # a build that is cut short leaves a mixture
    for command in commands:
        progress.say(f"Building {setting.suite}: {shlex.join(command)}")
        env = setting.environment(os.environ)
        done = launcher.run(command, env=env, cwd=setting.cwd, timeout=_TIMEOUT)
        if done.problem:
            problem = f"the build of {setting.suite} failed: {shlex.join(command)}: {done.problem}"
            progress.warn("\n".join([problem, *done.tail.splitlines()[-_LOG_LINES:]]))
            return problem
    if path.is_dir():
        stamp.write_text(recipe)
    return None


def staleness(suite: str, programs: set[Path], sycl: Path | None) -> str | None:
    newest = max((file.stat().st_mtime for file in toolchain_files(sycl)), default=0)
    stale = sorted(program.name for program in programs if program.stat().st_mtime < newest)
    if not stale:
        return None
    others = f" and {len(stale) - 1} more are" if len(stale) > 1 else " is"
    return (
        f"{suite}: {stale[0]}{others} older than the toolchain, "
        "so changes to its compiler and headers are not measured; build the suite again"
    )
