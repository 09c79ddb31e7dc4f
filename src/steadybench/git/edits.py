"""What a working tree has that its HEAD has not. Neither the tree nor its index is written to."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from steadybench.git import worktrees
from steadybench.git.command import answer, cache_folder, git


class Edit(NamedTuple):
    """A file that is changed, new or deleted, or a submodule that is at another commit."""

    original: Path
    place: Path  # from the root of the checkout
    tracked: bool = True
    commit: str | None = None  # a submodule's

    @property
    def fingerprint(self) -> tuple[str, object]:
        original, state = self.original, self.commit
        if original.is_symlink():
            state = f"link to {original.readlink()}"
        elif original.is_file():
            with original.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            state = f"{digest} {os.access(original, os.X_OK)}"
        return str(self.place), state


def edits_in(top: Path, place: Path = Path()) -> Iterator[Edit]:
    """Untracked files are among them, but not ignored ones, nor virtual environments."""
    flags = ("--untracked-files=all", "--ignore-submodules=none", "--no-renames")
    records = list(filter(None, git(top, "status", "--porcelain", "-z", *flags).split("\0")))
    environments = ((top / one[3:]).parent for one in records if one.endswith("/pyvenv.cfg"))
    apart = [cache_folder("").resolve(), *environments]
    for record in records:
        path, own = top / record[3:], place / record[3:]
        if any(map(path.is_relative_to, apart)):
            continue
        if path.is_symlink() or not (path / ".git").exists():
            yield Edit(path, own, tracked=not record.startswith("??"))
        elif head := answer(path, "rev-parse", "--verify", "--quiet", "HEAD"):
            yield Edit(path, own, commit=head)
            yield from edits_in(path, own)


def apply(edits: Sequence[Edit], checkout: Path) -> None:
    # All removals first, since a file may have become a folder, or the reverse.
    for edit in edits:
        target = checkout / edit.place
        if target.is_symlink() or target.is_file():
            target.unlink()
        elif not edit.original.is_dir() or edit.original.is_symlink():
            worktrees.remove(target)
    for edit in edits:
        target = checkout / edit.place
        if edit.commit:
            worktrees.check_out(edit.original, edit.commit, target)
        elif edit.original.is_symlink() or edit.original.is_file():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            # An untracked file keeps its age, so that `make` does not take a stale program for new.
            copy = shutil.copy if edit.tracked else shutil.copy2
            copy(edit.original, target, follow_symlinks=False)
