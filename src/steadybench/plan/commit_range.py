"""The commits that `--ref A..B` names, and an even sample of them."""

from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from steadybench.git import commits
from steadybench.model.errors import InputError
from steadybench.model.plan import Request
from steadybench.plan.sources import source_of
from steadybench.suites.config import Config


class CommitRange(NamedTuple):
    repository: Path
    prefix: str  # "SOURCE:" if the user named one
    dates: dict[str, datetime]  # by hash, oldest first

    @property
    def commits(self) -> list[str]:
        return list(self.dates)

    def sample(self, count: int, stored: Collection[str]) -> list[str]:
        """Both ends, and even places between. One of `stored` stands for its nearest place."""
        line = self.commits
        if len(line) <= count:
            return line
        spacing = (len(line) - 1) / (count - 1)
        nearby = {round(at / spacing): one for at, one in enumerate(line) if one in stored}
        inner = (nearby.get(place, line[round(place * spacing)]) for place in range(1, count - 1))
        return [line[0], *inner, line[-1]]


def range_of(config: Config, request: Request, ref: str) -> CommitRange:
    """A and B, and the first parents between them. As in git, an end that is left out is HEAD."""
    source, ends = source_of(config, request, ref)
    if "..." in (ends or ""):
        raise InputError(
            f"--ref {ref}: write a range with two dots; for a branch's own commits, "
            "begin it at `git merge-base A B`"
        )
    first, _, last = (ends or "").partition("..")
    old, new = (commits.resolve(source.git, end or "HEAD") for end in (first, last))
    if old == new:
        raise InputError(f"--ref {ref} is empty: both ends are {old[:12]}")
    line = commits.line_between(source.git, old, new)
    dates = dict(zip(line, commits.dates_along(source.git, line), strict=True))
    return CommitRange(source.git, ref.removesuffix(ends or ""), dates)
