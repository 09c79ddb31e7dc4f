"""What the bot and the gate need to know of the checkout that they measure in."""

import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from steadybench.git import commits
from steadybench.git.command import GitError, answer, git, git_bytes
from steadybench.github.repository import Pull
from steadybench.model.errors import InputError
from steadybench.model.plan import Plan, Request
from steadybench.plan.planning import launches_name
from steadybench.plan.sources import source_of
from steadybench.suites.config import Config
from steadybench.suites.matrix import names_in

HERE = Path()


def exposed_token(environment: Mapping[str, str]) -> str | None:
    """Where the code under test could find a token, and the remedy."""
    for name in ("GITHUB_TOKEN", "GH_TOKEN"):
        if environment.get(name):
            return f"{name} is set, and the code under test could read it; unset it"
    if answer(HERE, "config", "--get-regexp", r"^http\..*extraheader$"):
        return (
            "the checkout keeps a token that the code under test could read; "
            "give the checkout step `persist-credentials: false`"
        )
    return None


def own_source(config: Config, request: Request) -> str | None:
    """The name by which a ref is about this repository, with or without a [source] for it."""
    try:
        sources = [*config.sources.values()] or [source_of(config, request, None)[0]]
    except InputError:  # only built-in or Intel's suites, which no commit here changes
        return None
    here = commits.common_folder(HERE)
    return next((one.name for one in sources if commits.common_folder(one.git) == here), None)


def unused_checkout(plan: Plan, config: Config, source: str) -> str | None:
    """Why every commit would give the same files to measure, if it would."""
    others = (one for one in config.sources.values() if one.name != source)
    is_built_upon = source in names_in([word for one in others for word in chain(*one.build)])
    if is_built_upon or launches_name(plan, plan.checkouts[0]):
        return None
    remedy = f"; write {{{source}}} in its command" if config.sources else ""
    return f"no benchmark runs from this repository's checkout{remedy}"


def merge_base(pull: Pull) -> str:
    """The last commit of the base branch that is part of what is checked out.

    GitHub checks out the pull request merged into that branch. The event's base may be older than
    the merge's first parent, and others' commits would then be put down to the pull request.
    """
    head = commits.resolve(HERE, "HEAD")
    # From the object, since a shallow clone's log shows no parents.
    header = git(HERE, "cat-file", "commit", head).partition("\n\n")[0]
    parents: list[str] = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
    if parents[1:] == [pull.head.sha]:
        if not _has(parents[0]):
            _fetch("--deepen=1", head)
        return parents[0]
    if commits.is_shallow(HERE):
        _fetch("--unshallow", pull.base.sha, pull.head.sha)
    elif not _has(pull.base.sha):
        _fetch(pull.base.sha)
    if commits.fork_point(HERE, pull.head.sha, head) != pull.head.sha:
        raise InputError(
            f"{head[:12]} is checked out, which lacks the pull request's head, {pull.head.sha[:12]}"
        )
    if not (base := commits.fork_point(HERE, pull.base.sha, head)):
        raise InputError("the pull request has no commit in common with its base branch")
    return base


def _has(commit: str) -> bool:
    return answer(HERE, "cat-file", "-e", commit) is not None


def _fetch(*words: str) -> None:
    quiet = ("--quiet", "--no-tags", "--no-recurse-submodules")
    try:
        git_bytes(HERE, "fetch", *quiet, "origin", *words, env={"GIT_TERMINAL_PROMPT": "0"})
    except GitError as error:
        raise InputError(
            "the checkout lacks the pull request's base; give the checkout step `fetch-depth: 0`. "
            f"Fetching it failed: {error}"
        ) from None
