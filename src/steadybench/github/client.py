"""HTTP for GitHub's REST API: pages, redirects, rate limits and retries.

No message holds the token, and no address outside the API gets it.
"""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, TypeVar

import httpx
import msgspec
from msgspec import Struct

from steadybench.model.errors import InputError
from steadybench.model.progress import Progress

T = TypeVar("T")

ATTEMPTS = 5
LONGEST_WAIT = 900.0  # seconds; a limit that lasts longer fails the job instead of holding it
_UNTOLD_WAIT = 60.0  # what GitHub asks for when a limited answer names no time
_TIMEOUT = 30.0
_MOST_PAGES = 1000
_MOST_REDIRECTS = 5


class GitHubError(InputError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Complaint(Struct):
    message: str = ""


class Client:
    """`address` may have a path, as an Enterprise Server's `https://HOST/api/v3` does."""

    def __init__(
        self, address: str, token: str, progress: Progress, longest_wait: float = LONGEST_WAIT
    ) -> None:
        self._token = token.strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise InputError("GITHUB_TOKEN does not hold a token")
        if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", address, re.ASCII):
            raise InputError("GITHUB_API_URL must be an address such as https://HOST/api/v3")
        self._root = address.rstrip("/")
        self._progress, self._longest_wait = progress, longest_wait
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self._token}",
            "User-Agent": "steadybench",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        self._http = httpx.Client(headers=headers, timeout=_TIMEOUT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def get(self, path: str, kind: type[T]) -> T:
        return _decoded(self._get(self._root + path), kind)

    def pages(self, path: str, kind: type[T], under: str = "", **query: str) -> Iterator[T]:
        """Each item of a list, which may stand `under` a key. Pages are fetched when reached."""
        url = f"{self._root}{path}?{httpx.QueryParams(query | {'per_page': '100'})}"
        items = list[kind]  # type: ignore[valid-type]
        page = msgspec.defstruct("Page", [(under, items)]) if under else items
        for _ in range(_MOST_PAGES):
            found: Any = _decoded(response := self._get(url), page)
            yield from getattr(found, under) if under else found
            if not (url := response.links.get("next", {}).get("url", "")):
                return
            if not self._is_inside(url):
                raise GitHubError(f"the next page of {path} is outside {self._root}")
        raise GitHubError(f"{path} has more than {_MOST_PAGES} pages")

    def send(
        self,
        method: str,
        path: str,
        body: Mapping[str, object],
        arrived: Callable[[], bool] = lambda: False,
    ) -> None:
        """A request whose answer was lost is sent again only if `arrived` says that it did not."""
        self._request(method, self._root + path, body, arrived)

    def _get(self, url: str) -> httpx.Response:
        response = self._request("GET", url, None, lambda: False)
        assert response is not None
        return response

    def _is_inside(self, url: str) -> bool:
        return url.lower().startswith(f"{self._root.lower()}/")

    def _followed(self, method: str, url: str, body: object, what: str) -> httpx.Response:
        """A renamed repository redirects. httpx would follow a POST's 301 with a GET, and so
        report success for what was never done."""
        for _ in range(_MOST_REDIRECTS + 1):
            response = self._http.request(method, url, json=body)
            if response.next_request is None:
                return response
            if not self._is_inside(url := str(response.next_request.url)):
                raise GitHubError(
                    f"{what} is redirected outside {self._root}, where the token is not sent; "
                    "check GITHUB_API_URL"
                )
        raise GitHubError(f"{what} is redirected more than {_MOST_REDIRECTS} times")

    def _request(
        self, method: str, url: str, body: object, arrived: Callable[[], bool]
    ) -> httpx.Response | None:
        what = f"{method} {url.removeprefix(self._root).partition('?')[0]}"
        for attempt in range(ATTEMPTS):
            status, wait = None, None
            try:
                response = self._followed(method, url, body, what)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                problem = str(error) or type(error).__name__
            else:
                if response.is_success:
                    return response
                status, problem = response.status_code, _complaint(response)
                wait = _wait_for_limit(response, problem, attempt)
            problem = f"{what}: {problem}".replace(self._token, "***")[:500]
            unsure = status is None or status >= 500
            if wait is None and not unsure:
                raise GitHubError(f"GitHub refused {problem}", status)
            wait = 2.0**attempt if wait is None else wait
            if wait > self._longest_wait:
                raise GitHubError(f"GitHub's rate limit lasts {wait / 60:.0f} minutes: {problem}")
            self._progress.warn(f"{problem}; waiting {wait:.0f} s")
            time.sleep(wait)
            if unsure and arrived():
                return None
        raise GitHubError(f"gave up on GitHub after {ATTEMPTS} tries: {problem}", status)


def _complaint(response: httpx.Response) -> str:
    try:
        message = _decoded(response, _Complaint).message
    except GitHubError:
        message = response.reason_phrase
    return f"{response.status_code} {message}"


def _wait_for_limit(response: httpx.Response, complaint: str, attempt: int) -> float | None:
    """Seconds to wait; None if this is no rate limit. A 403 may also mean too few rights."""
    if response.status_code not in (403, 429):
        return None
    after, reset = (response.headers.get(name, "") for name in ("retry-after", "x-ratelimit-reset"))
    if after.isdecimal():
        return float(after)
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    if response.status_code == 429 or "rate limit" in complaint.lower():
        return _UNTOLD_WAIT * 2.0**attempt
    return None


def _decoded(response: httpx.Response, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(response.content, type=kind)
    except (ValueError, RecursionError) as error:
        raise GitHubError(f"cannot read the answer to {response.url.path}: {error}") from None
