"""The dashboard as the repository's Pages site: whether it may go there, and putting it there."""

import time
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from steadybench.github.client import GitHubError
from steadybench.github.repository import Repository
from steadybench.model.progress import Progress

_LONGEST_DEPLOYMENT = 600  # seconds, after which Pages itself gives up
_PAUSE = 5
_FAILED = ("cancelled", "failed", "content_failed", "lost")


class Publishing(StrEnum):
    AUTO = "auto"  # unless the site would show to everyone what the repository does not
    ALWAYS = "always"
    NEVER = "never"


class PagesSite(Struct):
    html_url: str | None = None
    public: bool | None = None
    build_type: str | None = None

    @property
    def is_from_branch(self) -> bool:
        return self.build_type == "legacy"


class _Deployment(Struct):
    status: str = ""


class Dashboard(NamedTuple):
    address: str | None = None  # by default that of the repository's Pages
    publishing: Publishing = Publishing.AUTO

    def pages_site(self, repository: Repository, progress: Progress) -> str | None:
        """The address of the Pages site, if the dashboard is to be deployed there."""
        if self.publishing == Publishing.NEVER:
            return None
        try:
            pages = repository.if_any("/pages", PagesSite)
            if pages is None or pages.is_from_branch:
                problem = "in the repository's settings, give Pages the source GitHub Actions"
            elif self.publishing == Publishing.AUTO and pages.public and repository.facts().private:
                problem = "the repository is private, but its Pages site is public; see --pages"
            else:
                return pages.html_url
        except GitHubError as error:
            problem = str(error)
        progress.warn(f"the dashboard is not deployed: {problem}")
        return None


def deploy(repository: Repository, artifact: int, commit: str, identity: str) -> str | None:
    """Wait until the artifact is the site, and give its address.

    A deployment is known by a commit of the repository. A second one of the same commit reports
    success and may change nothing, so `commit` must be one that changes whenever the site does.
    """
    body = {"artifact_id": artifact, "pages_build_version": commit, "oidc_token": identity}
    repository.client.send("POST", f"{repository.path}/pages/deployments", body)
    for _ in range(_LONGEST_DEPLOYMENT // _PAUSE):
        found = repository.if_any(f"/pages/deployments/{commit}", _Deployment) or _Deployment()
        if found.status == "succeed":
            return repository.client.get(f"{repository.path}/pages", PagesSite).html_url
        if found.status.removeprefix("deployment_") in _FAILED:
            raise GitHubError(f"Pages did not deploy the dashboard: {found.status}")
        time.sleep(_PAUSE)
    raise GitHubError(f"Pages did not deploy the dashboard in {_LONGEST_DEPLOYMENT // 60} minutes")
