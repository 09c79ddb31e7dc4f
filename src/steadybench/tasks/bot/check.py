"""Whether a repository is safe and ready for the bot."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from steadybench.git import commits
from steadybench.git.command import answer
from steadybench.github.checks import installed as workflows
from steadybench.github.checks import runners, settings
from steadybench.github.checks.looking import as_far_as_readable, unknown
from steadybench.github.client import Client, GitHubError
from steadybench.github.repository import Repository
from steadybench.model.errors import ExitCode, InputError
from steadybench.model.hardware import Finding
from steadybench.model.progress import Progress

_PUBLIC_API = "https://api.github.com"


class Review(NamedTuple):
    repository: str
    sections: dict[str, list[Finding]]

    @property
    def _counts(self) -> Counter[str]:
        return Counter(finding.status for section in self.sections.values() for finding in section)

    @property
    def sentence(self) -> str:
        counts = self._counts
        return (
            f"{self.repository}: {counts['unsafe']} unsafe, {counts['unusable']} unusable, "
            f"{counts['unknown']} unknown."
        )

    @property
    def code(self) -> ExitCode:
        if self._counts["unsafe"] or self._counts["unusable"]:
            return ExitCode.REGRESSION
        return ExitCode.FAILURE if self._counts["unknown"] else ExitCode.OK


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
        return Review(name, _sections(Repository(client, name), labels, branch))


def _sections(
    repository: Repository, labels: Sequence[str], branch: str
) -> dict[str, list[Finding]]:
    facts, read = repository.facts(), as_far_as_readable
    try:
        installed = workflows.read_installed(repository, facts.default_branch)
        [branch, *_] = *installed.values("--branch"), branch
        files = list(workflows.file_findings(installed))
        pushes = read(branch, "Contents", settings.branch_findings(repository, branch))
    except GitHubError as error:
        installed, files = workflows.Installed({}), [unknown("the files", "Contents", error)]
        pushes = [unknown("the results branch", "Contents", error)]
    fleet = runners.read_fleet(repository, facts)
    labels = [*installed.values("--runner"), *labels]
    results = [
        *pushes,
        *read("Pages", "Pages", settings.pages_findings(repository, facts, installed)),
    ]
    if installed.deploys:
        results += read("environments", "Actions", settings.environment_findings(repository, facts))
    return {
        "workflows": [
            *settings.feature_findings(facts),
            *read("Actions", "Administration", settings.actions_findings(repository, installed)),
            *files,
            *read("their states", "Actions", workflows.state_findings(repository, installed)),
            *read("secrets", "Secrets", settings.secret_findings(repository, facts, installed)),
        ],
        "runners": [
            *runners.runner_findings(fleet, labels, facts, installed),
            *read(runners.FORKS, "Administration", runners.fork_findings(repository, facts, fleet)),
        ],
        "results": results,
    }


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
