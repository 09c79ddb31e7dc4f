"""Built checkouts of the user's repositories, cached by all that goes into them."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from steadybench.git import commits, worktrees
from steadybench.git.command import answer
from steadybench.git.edits import Edit, apply, differing_from, edits_in
from steadybench.model.cache_folder import cache_folder
from steadybench.model.errors import InputError, nearest
from steadybench.model.plan import WORKING_TREE, Checkout, Request, Source
from steadybench.model.secrets import masked
from steadybench.model.text import without_colour
from steadybench.plan.build_inputs import build_inputs
from steadybench.plan.checkout_cache import Entry
from steadybench.plan.context import Context
from steadybench.plan.existing_suites import advice_for
from steadybench.runner.builds.provenance import recorded_products
from steadybench.runner.builds.recipe import digest
from steadybench.runner.builds.scan import is_within
from steadybench.runner.process.launcher import Launcher
from steadybench.suites.config import Config
from steadybench.suites.matrix import substitute

BUILD_TIMEOUT = 12 * 3600.0  # seconds for one command
_OWN = "repository"  # the source's name where the config has none
_SHOWN_LINES, _SHOWN_BYTES = 30, 6000
_MOST_FILES_NAMED = 2


class BuildFailed(InputError):  # noqa: N818
    """The message ends with the end of the build's log."""


def checkouts_for(context: Context) -> dict[str, Checkout]:
    """Every source, built. The one that the side's ref is about is first; others are at HEAD."""
    config, progress = context.config, context.progress
    if not config.sources and context.variant.ref is None:
        return {}
    chosen, ref = source_of(config, context.request, context.variant.ref)
    built: dict[str, Checkout] = {}
    for source in config.sources.values() or [chosen]:
        wanted = ref if source is chosen else None
        if wanted is None and commits.is_dirty(source.git):
            progress.warn(f"{source.git} has uncommitted changes, which are not in this build")
        top, as_it_is = worktrees.top_of(source.git), wanted == WORKING_TREE
        commit = commits.resolve(source.git, "HEAD" if wanted is None or as_it_is else wanted)
        edits = _edits(top, context) if top and as_it_is else []
        described = commits.describe(source.git, commit, dirty=bool(edits))
        edits = edits or _absent_cases(context.request.file, top, commit)
        path = _built(source, commit, edits, top, replace(context, checkouts=dict(built)))
        differing = differing_from(top, commit) if top and not as_it_is else ()
        built[source.name] = Checkout(
            path=path,
            commit=described,
            origin=top,
            differing=differing,
            has_python=bool(answer(path, "ls-files", "--cached", "--others", "--", "*.py")),
        )
        # For the hook in Python, which must not borrow what this side is not meant to have.
        (path.parent / "differing").write_bytes(os.fsencode("\0".join(differing)))
    return {chosen.name: built[chosen.name]} | built


def source_of(config: Config, request: Request, ref: str | None) -> tuple[Source, str | None]:
    """A ref is about the first source, unless it is written SOURCE:REF.

    With no source it is about the repository that holds the benchmarks.
    """
    sources = config.sources or _own_repository(config, request)
    if not sources:
        if request.file:
            raise InputError(
                f"{ref!r} cannot be checked out: {request.file} is in no git repository"
            )
        if advice := advice_for(Path.cwd()):
            raise InputError(f"nothing says what to measure at {ref!r}, but {advice}")
        raise InputError(
            f"to build {ref!r}, {config.path or 'steadybench.toml'} needs a [source.NAME] table "
            "that gives the repository and its build commands"
        )
    name, colon, rest = (ref or "").partition(":")
    if not colon or not name or "{" in name:  # git's own forms ":/text" and "main@{12:00}"
        return next(iter(sources.values())), ref
    if name not in sources:
        raise InputError(f"{ref!r} names no source{nearest(name, sources)}")
    return sources[name], rest


def require_own_commits(config: Config, request: Request, stored: Iterable[str]) -> None:
    """Before commits that stored runs name are built.

    Whoever wrote those runs could name a commit of their own, as on the results branch itself.
    """
    for named in stored:
        source, ref = source_of(config, request, named)
        if not commits.is_in_own_history(source.git, commits.resolve(source.git, ref or "")):
            raise InputError(
                f"a stored run names {named!r}, which is neither in the history of what is checked "
                f"out in {source.git} nor on its remote's default branch; if you trust its code, "
                "give GOOD and BAD yourself"
            )


def _own_repository(config: Config, request: Request) -> dict[str, Source]:
    if not (request.file or config.benchmarks):
        return {}
    top = worktrees.top_of(request.folder or config.folder)
    return {_OWN: Source(name=_OWN, git=top)} if top else {}


def _edits(top: Path, context: Context) -> list[Edit]:
    """Without what a `prepare` has left in the working tree, though git does not ignore it."""
    folders = {os.path.realpath(one.launch.cwd or ".") for one in context.config.benchmarks}
    left = {path for folder in folders for path in recorded_products(folder)}
    return [one for one in edits_in(top) if one.tracked or not is_within(str(one.original), left)]


def _absent_cases(file: Path | None, top: Path | None, commit: str) -> list[Edit]:
    """A file or folder of cases that is newer than a commit is lent to it."""
    if not (file and top and file.is_relative_to(top)):
        return []
    place = file.relative_to(top)
    if answer(top, "ls-tree", commit, "--", str(place)):
        return []
    inside = (one for one in sorted(file.rglob("*")) if "__pycache__" not in one.parts)
    return [Edit(one, one.relative_to(top)) for one in (file, *inside) if one.is_file()]


def _with_files(edits: Sequence[Edit]) -> str:
    """A base that is only lent a file of cases must not read like the side with all the edits."""
    if len(edits) > _MOST_FILES_NAMED:
        return f" with {len(edits)} of your files"
    return f" with your {' and '.join(str(edit.place) for edit in edits)}" * bool(edits)


def _built(
    source: Source, commit: str, edits: Sequence[Edit], top: Path | None, context: Context
) -> Path:
    progress, what = context.progress, f"{source.name} at {commit[:12]}{_with_files(edits)}"
    inputs = build_inputs(source, commit, top, context)
    home = cache_folder("checkouts") / digest(str(commits.common_folder(source.git)))

    def entry_of(files: Sequence[Edit]) -> Entry:
        identity = digest([commit, inputs.digest, [edit.fingerprint for edit in files]])
        # Names of one length, so that paths take the same room in both sides' programs and stacks.
        return Entry(home / f"{commit[:12]}-{identity}")

    entry, draft = entry_of(edits), Entry(home / f"draft-{os.urandom(8).hex()}")
    with ExitStack() as stack:
        if not entry.is_built:
            progress.say(f"Checking out {what}")
            stack.callback(draft.remove)
            stack.enter_context(draft.locked(progress))
            draft.edited.touch()
            worktrees.check_out(source.git, commit, draft.tree)
            entry = entry_of(apply(edits, draft.tree))  # a file may have been saved meanwhile
        with entry.locked(progress):
            if not entry.is_built and draft.tree.is_dir():
                entry.built.unlink(missing_ok=True)
                worktrees.remove(entry.tree)
                draft.tree.rename(entry.tree)
                if edits:
                    entry.edited.touch()
                if inputs.commands:
                    progress.say(f"Building {what} (log: {entry.log})")
                recipe = _filled(inputs.commands, {source.name: str(entry.tree)})
                _build(recipe, inputs.env, entry.tree, entry.log, what)
                entry.built.touch()
    return entry.tree


def _build(
    recipe: list[list[str]], env: Mapping[str, str], tree: Path, log: Path, what: str
) -> None:
    log.write_bytes(b"")
    with Launcher(()) as launcher:
        for command in recipe:
            with log.open("ab", buffering=0) as file:  # it can be followed while the build runs
                file.write(os.fsencode(f"$ {shlex.join(command)}\n"))
                finished = launcher.run(
                    command, env=env, cwd=tree, timeout=BUILD_TIMEOUT, output=file.fileno()
                )
            log.write_bytes(os.fsencode(masked(os.fsdecode(log.read_bytes()), field="output")))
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


def _filled(commands: Sequence[Sequence[str]], values: Mapping[str, str]) -> list[list[str]]:
    return [[substitute(word, values) for word in command] for command in commands]
