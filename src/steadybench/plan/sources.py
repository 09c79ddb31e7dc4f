"""Built checkouts of the user's repositories, cached by commit and recipe."""

import fcntl
import hashlib
import json
import os
import shlex
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from steadybench.git import commits, worktrees
from steadybench.git.command import cache_folder, outside_git
from steadybench.model.errors import InputError, nearest
from steadybench.model.plan import Checkout, Source, Variant
from steadybench.model.progress import Progress
from steadybench.model.text import without_colour
from steadybench.runner.process import Launcher
from steadybench.suites.config import Config

BUILD_TIMEOUT = 12 * 3600.0  # seconds for one command
_SHOWN_LINES, _SHOWN_BYTES = 30, 6000
# A compiler's build tree takes many gigabytes. This many are enough for two bisections.
_KEPT_BUILDS = 24
_MAYBE_IN_USE = 24 * 3600.0  # seconds since a build was last asked for
# The whole log goes to a file, which can be followed while the build runs. The words of the
# command are the shell's arguments, so it expands nothing in them.
_INTO_LOG = ("/bin/sh", "-c", 'log=$1; shift; exec "$@" >>"$log" 2>&1', "build")


class BuildFailed(InputError):  # noqa: N818
    """The message ends with the end of the build's log."""


def checkouts_for(config: Config, variant: Variant, progress: Progress) -> dict[str, Checkout]:
    """Every source, built. The one that `variant.ref` is about comes first; others are at HEAD."""
    if not config.sources and variant.ref is None:
        return {}
    chosen, ref = source_of(config, variant.ref)
    built: dict[str, Checkout] = {}
    for name, source in config.sources.items():
        wanted = ref if source is chosen else None
        if wanted in {None, "HEAD"} and commits.is_dirty(source.git):
            progress.warn(f"{source.git} has uncommitted changes, which are not in this build")
        commit = commits.resolve(source.git, "HEAD" if wanted is None else wanted)
        path = _built(source, commit, {n: checkout.path for n, checkout in built.items()}, progress)
        built[name] = Checkout(path=path, commit=commits.describe(source.git, commit))
    return {chosen.name: built[chosen.name]} | built


def source_of(config: Config, ref: str | None) -> tuple[Source, str | None]:
    """A ref is about the first source, unless it is written SOURCE:REF."""
    if not config.sources:
        raise InputError(
            f"to build {ref!r}, {config.path or 'steadybench.toml'} needs a [source.NAME] table "
            "that gives the repository and its build commands"
        )
    name, colon, rest = (ref or "").partition(":")
    if not colon or not name or "{" in name:  # git's own forms ":/text" and "main@{12:00}"
        return next(iter(config.sources.values())), ref
    if name not in config.sources:
        raise InputError(f"{ref!r} names no source{nearest(name, config.sources)}")
    return config.sources[name], rest


def _built(source: Source, commit: str, earlier: Mapping[str, Path], progress: Progress) -> Path:
    repository = commits.common_folder(source.git)
    recipe = [[_filled(word, earlier) for word in command] for command in source.build]
    home = cache_folder("builds") / _digest(str(repository))
    # Names of one length, so that paths take the same room in both sides' programs and stacks.
    folder = home / f"{commit[:12]}-{_digest([commit, recipe])}"
    tree, done = folder / "tree", folder / "built"
    with _alone_in(folder, progress):
        if not (done.exists() and tree.is_dir()):
            progress.say(f"Building {source.name} at {commit[:12]} (log: {folder / 'build.log'})")
            done.unlink(missing_ok=True)
            _forget_old_builds(repository, home)
            worktrees.check_out(source.git, commit, tree)
            own = [[_filled(word, {source.name: tree}) for word in command] for command in recipe]
            _build(own, tree, folder / "build.log", f"{source.name} at {commit[:12]}")
        done.touch()
        folder.touch()
    return tree


def _build(recipe: list[list[str]], tree: Path, log: Path, what: str) -> None:
    log.write_bytes(b"")
    with Launcher(()) as launcher:
        for command in recipe:
            with log.open("ab") as file:
                file.write(os.fsencode(f"$ {shlex.join(command)}\n"))
            finished = launcher.run(
                (*_INTO_LOG, str(log), *command),
                env=outside_git(),
                cwd=str(tree),
                timeout=BUILD_TIMEOUT,
            )
            if finished.problem:
                raise BuildFailed(
                    f"{what} does not build: `{shlex.join(command)}`: {finished.problem}\n"
                    f"The end of {log}:\n{_end_of(log)}"
                )


def _end_of(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _SHOWN_BYTES))
        text = without_colour(file.read().decode(errors="replace"))
    return "\n".join(f"  {line}" for line in text.splitlines()[-_SHOWN_LINES:])


@contextmanager
def _alone_in(folder: Path, progress: Progress) -> Iterator[None]:
    """The kernel drops this lock with its holder, so none is ever stale."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress.say(f"Waiting for another steadybench that is building in {folder}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        folder.touch()
        yield


def _forget_old_builds(repository: Path, home: Path) -> None:
    with _alone_in(home, Progress()):
        used = {folder: folder.stat().st_mtime for folder in home.glob("*-*")}
        for folder in sorted(used, key=used.__getitem__, reverse=True)[_KEPT_BUILDS:]:
            if time.time() - used[folder] > _MAYBE_IN_USE:
                (folder / "built").unlink(missing_ok=True)
                worktrees.remove(repository, folder / "tree")
                shutil.rmtree(folder)


def _filled(word: str, paths: Mapping[str, Path]) -> str:
    for name, path in paths.items():
        word = word.replace(f"{{{name}}}", str(path))
    return word


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:10]
