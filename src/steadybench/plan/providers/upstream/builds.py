"""A suite's own build commands, run again when they or the toolchain have changed."""

import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from steadybench.model.benchmark import Launch
from steadybench.model.progress import Progress
from steadybench.runner.process.launcher import Launcher
from steadybench.suites.toolchain import compiler_in, library_in

_STAMP = ".steadybench-built"
_TIMEOUT = 6 * 3600.0
_LOG_LINES = 20


def toolchain_files(sycl: Path | None) -> list[Path]:
    return [file for file in (compiler_in(sycl), library_in(sycl, "libsycl.so")) if file]


def toolchain_id(sycl: Path | None) -> str:
    """It changes when the toolchain is another, or is built or installed again."""
    files = [(file.stat().st_size, file.stat().st_mtime_ns) for file in toolchain_files(sycl)]
    return _digest((sycl, files))


class Build(NamedTuple):
    commands: Sequence[Sequence[str]]
    path: Path
    toolchain: str

    @property
    def _recipe(self) -> str:
        return _digest((self.toolchain, self.commands))

    def run_if_due(
        self, suite: str, setting: Launch, launcher: Launcher, progress: Progress
    ) -> str | None:
        """Why it failed, if it did. `setting` gives the environment and the folder."""
        stamp = self.path / _STAMP
        if stamp.is_file() and stamp.read_text(errors="replace") == self._recipe:
            return None
        stamp.unlink(missing_ok=True)  # a build that is cut short leaves a mixture
        env = setting.environment()
        for command in self.commands:
            line = shlex.join(command)
            progress.say(f"Building {suite}: {line}")
            done = launcher.run(command, env=env, cwd=setting.cwd, timeout=_TIMEOUT)
            if done.problem:
                problem = f"the build of {suite} failed: {line}: {done.problem}"
                progress.warn("\n".join([problem, *done.tail.splitlines()[-_LOG_LINES:]]))
                return problem
        if self.path.is_dir():
            stamp.write_text(self._recipe)
        return None

    @property
    def check(self) -> tuple[str, ...]:
        """A command that fails if the folder was built over since, as by an `ab`'s other side."""
        problem = f"error: {self.path} holds another build; put {{toolchain}} in the suite's path"
        test = 'read -r built < "$1"; [ "$built" = "$2" ] || { echo "$3" >&2; exit 1; }'
        return "/bin/sh", "-c", test, "check", str(self.path / _STAMP), self._recipe, problem


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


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
