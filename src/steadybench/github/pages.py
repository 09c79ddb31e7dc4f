"""The dashboard as the repository's Pages site: whether it may go there, and putting it there."""

import time
from enum import StrEnum
from typing import NamedTuple

import httpx
from msgspec import Struct

from steadybench.github.client import GitHubError
from steadybench.github.repository import Repository
from steadybench.model.progress import Progress
from steadybench.model.signature import SIGNATURE

_LONGEST_DEPLOYMENT = 600  # seconds; as long as GitHub's own action waits
_PAUSE = 5
_SUCCEEDED = "succeed"
_FAILED = tuple(f"deployment_{how}" for how in ("cancelled", "failed", "content_failed", "lost"))
# What Pages answers before the first deployment. A site that only lacks a front page gets another.
_NO_SITE = b"There isn't a GitHub Pages site here"
_TIMEOUT = 30.0  # seconds for the front page


class Publishing(StrEnum):
    AUTO = "auto"  # unless that would replace another site, or make private results public
    ALWAYS = "always"
    NEVER = "never"


class PagesSite(Struct):
    html_url: str | None = None
    public: bool | None = None
    build_type: str | None = None

    @property
    def is_from_branch(self) -> bool:
        return self.build_type == "legacy"

    def why_to_keep(self) -> str | None:
        """None if the site is the dashboard, or has nothing yet. The API does not tell, so this
        reads the front page as any visitor would, with no token."""
        try:
            page = httpx.get(self.html_url or "", follow_redirects=True, timeout=_TIMEOUT)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return f"cannot tell whose site is at {self.html_url}: {error}"
        if (SIGNATURE if page.is_success else _NO_SITE) in page.content:
            return None
        if self.public is not False and (page.is_success or page.status_code == 404):
            return f"another site is at {self.html_url}"
        why = "only members can read it" if self.public is False else f"HTTP {page.status_code}"
        return f"cannot tell whose site is at {self.html_url}: {why}"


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
            elif self.publishing == Publishing.AUTO and (why := pages.why_to_keep()):
                problem = f"{why}; --pages always replaces it"
            else:
                return pages.html_url
        except GitHubError as error:
            problem = str(error)
        progress.warn(f"the dashboard is not deployed: {problem}")
        return None


def deploy(
    repository: Repository, artifact: int, commit: str, identity: str, progress: Progress
) -> str | None:
    """Wait until the artifact is the site, and give its address.

    A deployment is known by a commit of the repository. A second one of the same commit reports
    success and may change nothing, so `commit` must be one that changes whenever the site does.
    """
    body = {"artifact_id": artifact, "pages_build_version": commit, "oidc_token": identity}
    path = f"{repository.path}/pages/deployments"
    # GitHub refuses a second request while the first is under way.
    repository.client.send(
        "POST", path, body, arrived=lambda: _status(repository, commit) not in ("", *_FAILED)
    )
    try:
        status = _last_status(repository, commit)
    except BaseException:  # also when the job is cancelled
        try:  # or it would stay in progress, and block all later ones
            repository.client.send("POST", f"{path}/{commit}/cancel", {})
        except GitHubError as error:
            progress.warn(f"the unfinished deployment may block later ones: {error}")
        raise
    if status != _SUCCEEDED:
        raise GitHubError(f"Pages did not deploy the dashboard: {status}")
    return repository.client.get(f"{repository.path}/pages", PagesSite).html_url


def _status(repository: Repository, commit: str) -> str:
    found = repository.if_any(f"/pages/deployments/{commit}", _Deployment)
    return found.status if found else ""


def _last_status(repository: Repository, commit: str) -> str:
    for _ in range(_LONGEST_DEPLOYMENT // _PAUSE):
        if (status := _status(repository, commit)) in (_SUCCEEDED, *_FAILED):
            return status
        time.sleep(_PAUSE)
    raise GitHubError(f"Pages did not deploy the dashboard in {_LONGEST_DEPLOYMENT // 60} minutes")
