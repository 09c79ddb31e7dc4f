"""Questions about the commits of a repository. Nothing here writes to it."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from steadybench.git.command import GitError, answer, git, git_bytes, without_credentials
from steadybench.model.errors import InputError, nearest
from steadybench.model.run import Commit

_SCP_STYLE = re.compile(r"(?:[^/]*@)?(?P<host>[\w.-]{2,}):(?!/)(?P<path>[^:]+)")
_HASH = re.compile(r"[0-9a-fA-F]{4,64}")
_TICK = timedelta(milliseconds=1)


def commit_named(name: str | None, repository: str | None = None) -> Commit | None:
    """What --git-commit and --github-repo say. Only the repository here can place it in history."""
    if name is None:
        if repository:
            raise InputError("--github-repo needs --git-commit")
        return None
    try:
        commit = describe(Path(), resolve(Path(), name.strip()))
    except InputError as error:
        if not _HASH.fullmatch(name.strip()):
            problem = "--git-commit takes a hash, or a ref here"
            raise InputError(f"{problem}; {name!r} is not 4 or more hex digits: {error}") from None
        commit = Commit(hash=name.strip().lower())
    if not repository:
        return commit
    address = web_address(repository) or repository.strip("/ ").removesuffix(".git")
    return replace(commit, repository=address.removeprefix("https://github.com/"))


def commit_at(folder: Path) -> Commit | None:
    """What is checked out in `folder`; None outside a repository or before its first commit."""
    head = answer(folder, "rev-parse", "--verify", "--quiet", "HEAD^{commit}")
    return describe(folder, head, dirty=is_dirty(folder)) if head else None


def describe(folder: Path, commit: str, *, dirty: bool = False) -> Commit:
    count = None if is_shallow(folder) else answer(folder, "rev-list", "--count", commit, "--")
    return Commit(
        hash=commit,
        repository=web_address(answer(folder, "config", "--get", "remote.origin.url") or ""),
        position=int(count) if count else None,
        dirty=dirty,
    )


def is_dirty(folder: Path) -> bool:
    flags = ("--porcelain", "--untracked-files=no", "--ignore-submodules=dirty")
    return bool(answer(folder, "status", *flags) or hidden_edits(folder))


def hidden_edits(folder: Path) -> list[str]:
    """Changed files that `git status` passes over, as `assume-unchanged` or `skip-worktree` asks.

    They are named from `folder`. A file that a sparse checkout leaves out is not changed.
    """
    changed, present = [], {}
    for record in (answer(folder, "ls-files", "-z", "-v", "--stage", "--", ":/") or "").split("\0"):
        facts, _, name = record.partition("\t")
        if facts[:1].islower() or facts[:1] == "S":
            tag, mode, blob, _ = facts.split()
            if mode.startswith("100") and (folder / name).is_file() and "\n" not in name:
                present[name] = blob
            elif mode.startswith("100") and tag == "h":
                changed.append(name)
    if present:
        paths = os.fsencode("".join(f"{(folder / name).absolute()}\n" for name in present))
        blobs = git_bytes(folder, "hash-object", "--stdin-paths", stdin=paths).decode().split()
        changed += (
            name for name, blob in zip(present, blobs, strict=True) if present[name] != blob
        )
    return changed


def is_shallow(folder: Path) -> bool:
    return answer(folder, "rev-parse", "--is-shallow-repository") == "true"


def web_address(remote: str) -> str:
    """Where a browser finds a remote, without credentials; empty for a local one."""
    if match := _SCP_STYLE.fullmatch(remote):
        remote = f"ssh://{match['host']}/{match['path']}"
    try:
        parts = urlsplit(without_credentials(remote))
    except ValueError:
        return ""
    path = parts.path.rstrip("/").removesuffix(".git")
    if parts.scheme in {"http", "https"}:
        return f"{parts.scheme}://{parts.netloc}{path}"
    return f"https://{parts.hostname}{path}" if parts.scheme in {"ssh", "git"} else ""


def common_folder(folder: Path) -> Path:
    """The folder that holds a repository's objects, whichever of its worktrees `folder` is."""
    try:
        return (folder / git(folder, "rev-parse", "--git-common-dir")).resolve()
    except GitError as error:
        raise InputError(f"cannot use {folder} as a git repository: {error}") from None


def resolve(folder: Path, ref: str) -> str:
    """The full hash of the one commit that `ref` names."""
    common_folder(folder)
    # Two steps, since a suffix would become part of the text in a form such as ":/text".
    named = answer(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", ref) or ""
    if named.isalnum() and (commit := answer(folder, "rev-parse", "-q", "--verify", f"{named}^0")):
        return commit
    if is_shallow(folder):
        raise too_shallow(folder, f"commit {ref!r} is not in {folder}")
    names = git(folder, "for-each-ref", "--format=%(refname:short)").splitlines()
    raise InputError(f"{folder} has no commit {ref!r}{nearest(ref, names)}")


def is_in_own_history(folder: Path, commit: str) -> bool:
    """Whether it leads to HEAD, to the branch that HEAD tracks, or to a remote's default branch."""
    return not git(
        folder,
        *("rev-list", "--max-count=1", commit, "--not", "HEAD"),
        *(answer(folder, "rev-parse", "--verify", "--quiet", "@{upstream}") or "").split(),
        *git(folder, "for-each-ref", "--format=%(objectname)", "refs/remotes/*/HEAD").split(),
        "--",
    )


def too_shallow(folder: Path, problem: str) -> InputError:
    return InputError(
        f"{problem}, and that clone is shallow; deepen it with `git fetch --unshallow` or "
        "`git fetch --deepen=N` (in GitHub Actions, give the checkout step `fetch-depth: 0`)"
    )


def line_between(folder: Path, good: str, bad: str) -> list[str]:
    """Commits from `good` to `bad`, each a parent of the next, and the first where it can be."""
    listing = git(folder, "rev-list", "--ancestry-path", "--parents", bad, f"^{good}", "--")
    parents = {entry[0]: entry[1:] for entry in map(str.split, listing.splitlines())}
    if bad not in parents:
        raise _not_in_line(folder, good, bad)
    line = [bad]
    while line[-1] != good:
        line.append(next(one for one in parents[line[-1]] if one in parents or one == good))
    return line[::-1]


def dates_along(folder: Path, line: Sequence[str]) -> list[datetime]:
    """The commit date of each, or a moment after its parent's wherever that would not be later.

    All first parents count, so that a commit has the same date in any line. A date in the future
    counts as none.
    """
    flags = ("--no-show-signature", "--format=%ct")
    earlier = git(folder, "log", *flags, "--first-parent", "--skip=1", line[0], "--").split()
    listed = "\n".join(line).encode()
    own = git_bytes(folder, "log", *flags, "--no-walk=unsorted", "--stdin", stdin=listed).decode()
    dates, now = [datetime.fromtimestamp(0, UTC)], datetime.now(UTC).timestamp()
    for text in [*reversed(earlier), *own.splitlines()]:
        seconds = int(text) if text.isdigit() and int(text) <= now else 0
        dates.append(max(datetime.fromtimestamp(seconds, UTC), dates[-1] + _TICK))
    return dates[-len(line) :]


def _not_in_line(folder: Path, good: str, bad: str) -> InputError:
    if good == bad:
        return InputError(f"GOOD and BAD are the same commit, {good[:12]}")
    fork = fork_point(folder, good, bad)
    if fork == bad:
        return InputError(f"{good[:12]} comes after {bad[:12]}; give the older commit first")
    if is_shallow(folder):
        return too_shallow(folder, f"{folder} has no history from {good[:12]} to {bad[:12]}")
    advice = f"; start from {fork[:12]}, where they part" if fork else ""
    return InputError(f"{good[:12]} is not an ancestor of {bad[:12]}{advice}")


def fork_point(folder: Path, one: str, other: str) -> str | None:
    return answer(folder, "merge-base", "--end-of-options", one, other)


def parents_of(folder: Path, commit: str) -> list[str]:
    return _logged(folder, commit, "%P").split()


def subject_of(folder: Path, commit: str) -> str:
    return _logged(folder, commit, "%s")


def _logged(folder: Path, commit: str, field: str) -> str:
    flags = ("-1", "--no-show-signature", f"--format={field}", "--end-of-options")
    return git(folder, "log", *flags, commit, "--")
