"""Whether a repository is safe and ready for the bot."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from steadybench.git import commits
from steadybench.git.command import answer
from steadybench.github.checks.review import Review, findings_of
from steadybench.github.client import Client
from steadybench.github.repository import Repository
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress

_PUBLIC_API = "https://api.github.com"


def check_repository(
    name: str | None,
    labels: Sequence[str],
    branch: str,
    environment: Mapping[str, str],
    progress: Progress,
) -> Review:
    """`labels` add to the workflows' own; `branch` stands in where those name none."""
    address = environment.get("GITHUB_API_URL") or _PUBLIC_API
    name = name or environment.get("GITHUB_REPOSITORY") or _origin(address)
    if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", name, re.ASCII):
        raise InputError(f"a repository is named as OWNER/NAME, not {name!r}")
    if not (token := environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN")):
        raise InputError("set GITHUB_TOKEN to an administrator's token, as `gh auth token` prints")
    with Client(address, token, progress) as client:
        return Review(name, findings_of(Repository(client, name), labels, branch))


def _origin(api: str) -> str:
    """This checkout's repository, if the API is that of its server: the token is for one only."""
    origin = urlsplit(commits.web_address(answer(Path(), "remote", "get-url", "origin") or ""))
    if not origin.hostname:
        raise InputError("name the repository as OWNER/NAME; this folder has no origin on a server")
    if urlsplit(api).hostname not in (origin.hostname, f"api.{origin.hostname}"):
        raise InputError(
            f"the origin is on {origin.hostname}, but the API is {api}; "
            "set GITHUB_API_URL, or name the repository as OWNER/NAME"
        )
    return origin.path.strip("/")
