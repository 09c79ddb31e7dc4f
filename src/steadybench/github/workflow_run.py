"""What GitHub Actions tells a job through its environment, and takes back through files."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from steadybench.github.repository import Post, User
from steadybench.model.errors import InputError


class Issue(Struct):
    number: int
    pull_request: dict[str, object] | None = None


class _Home(Struct):
    default_branch: str = ""


class Event(Struct):
    """The parts of an `issue_comment`, `workflow_dispatch` or `schedule` payload that matter."""

    action: str = ""
    comment: Post | None = None
    issue: Issue | None = None
    sender: User | None = None
    inputs: dict[str, str | bool | int | None] | None = None
    repository: _Home = msgspec.field(default_factory=_Home)


class WorkflowRun:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment

    def variable(self, name: str) -> str:
        if not (value := self._environment.get(name)):
            raise InputError(
                f"{name} is not set; this command is a step of the workflows "
                "that `steadybench github init` writes"
            )
        return value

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

    def event(self) -> Event:
        path = Path(self.variable("GITHUB_EVENT_PATH"))
        try:
            return msgspec.json.decode(path.read_bytes(), type=Event)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: not an event of GitHub's: {error}") from None

    def set_output(self, name: str, line: str) -> None:
        self._append("GITHUB_OUTPUT", f"{name}={line}\n")

    def add_summary(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", f"{markdown}\n")

    def _append(self, variable: str, text: str) -> None:
        with Path(self.variable(variable)).open("a", encoding="utf-8") as file:
            file.write(text)
