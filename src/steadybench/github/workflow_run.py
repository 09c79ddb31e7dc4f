"""What GitHub Actions tells a job through its environment, and takes back through files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from steadybench.github.client import LONGEST_WAIT, Client
from steadybench.github.repository import Post, Pull, Repository, User
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress

T = TypeVar("T")


class Issue(Struct):
    number: int
    pull_request: dict[str, object] | None = None


class _Home(Struct):
    default_branch: str = ""


class _Identity(Struct):
    value: str


class Trigger(Struct):
    """The parts of an event's payload that matter."""

    action: str = ""
    comment: Post | None = None
    issue: Issue | None = None
    pull_request: Pull | None = None
    sender: User | None = None
    inputs: dict[str, str | bool | int | None] | None = None
    repository: _Home = msgspec.field(default_factory=_Home)


class WorkflowRun:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment

    def variable(self, name: str) -> str:
        if not (value := self.environment.get(name)):
            raise InputError(
                f"{name} is not set; this command is a step of the workflows "
                "that `steadybench github init` writes"
            )
        return value

    @contextmanager
    def repository(
        self, login: str, progress: Progress, longest_wait: float = LONGEST_WAIT
    ) -> Iterator[Repository]:
        address, token = self.variable("GITHUB_API_URL"), self.variable("GITHUB_TOKEN")
        with Client(address, token, progress, longest_wait) as client:
            yield Repository(client, self.variable("GITHUB_REPOSITORY"), login)

    def given(self, name: str, kind: type[T]) -> T:
        """A variable that holds what the authorising step gave."""
        try:
            return msgspec.json.decode(self.variable(name), type=kind)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not what `github authorize` gave: {error}") from None

    @property
    def id(self) -> str:
        return self.variable("GITHUB_RUN_ID")

    @property
    def repository_address(self) -> str:
        server = self.variable("GITHUB_SERVER_URL").rstrip("/")
        return f"{server}/{self.variable('GITHUB_REPOSITORY')}"

    @property
    def address(self) -> str:
        return f"{self.repository_address}/actions/runs/{self.id}"

    def trigger(self) -> Trigger:
        path = Path(self.variable("GITHUB_EVENT_PATH"))
        try:
            return msgspec.json.decode(path.read_bytes(), type=Trigger)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not an event of GitHub's: {error}") from None

    def pull(self) -> Pull:
        """Only `pull_request` keeps secrets and a token that writes from a fork's code."""
        event = self.variable("GITHUB_EVENT_NAME")
        if event != "pull_request" or not (pull := self.trigger().pull_request):
            raise InputError(
                f"the gate is for the event pull_request, not {event}; "
                "give its step `if: github.event_name == 'pull_request'`"
            )
        return pull

    @property
    def on_default_branch(self) -> bool:
        """Of the events that the workflows have, only a manual run can be on another."""
        if self.environment.get("GITHUB_EVENT_NAME") != "workflow_dispatch":
            return True
        default = self.trigger().repository.default_branch
        return self.variable("GITHUB_REF") == f"refs/heads/{default}"

    def identity(self, progress: Progress) -> str:
        """The job's OpenID token, by which Pages knows its branch and environment."""
        name = "ACTIONS_ID_TOKEN_REQUEST_URL"
        if name not in self.environment:
            raise InputError("this job needs the permission `id-token: write`")
        url = urlsplit(self.variable(name))
        token = self.variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
        with Client(f"{url.scheme}://{url.netloc}", token, progress) as client:
            return client.get(f"{url.path}?{url.query}", _Identity).value

    def set_output(self, name: str, line: str) -> None:
        self._append("GITHUB_OUTPUT", f"{name}={line}\n")

    def add_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", f"{markdown}\n")

    def _append(self, variable: str, text: str) -> None:
        with Path(self.variable(variable)).open("a", encoding="utf-8") as file:
            file.write(text)
