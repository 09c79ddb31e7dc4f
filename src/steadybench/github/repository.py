"""What the bot asks of one repository on GitHub."""

from collections.abc import Iterator
from typing import Annotated, Literal, TypeVar
from urllib.parse import quote

from msgspec import Meta, Struct

from steadybench.github.client import Client, GitHubError

T = TypeVar("T")
Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{40}\Z")]
State = Literal["pending", "success", "failure", "error"]

ACTIONS_LOGIN = "github-actions[bot]"
_LONGEST_STATUS = 140


class User(Struct):
    login: str
    type: str = "User"


class Post(Struct):
    """A comment or an issue."""

    id: int
    body: str | None = None
    user: User | None = None  # None once the account is deleted


class _RepositoryBody(Struct):
    full_name: str


class _PullEnd(Struct):
    sha: Hash
    repo: _RepositoryBody | None = None  # None once a fork is deleted


class Pull(Struct):
    number: int
    state: str
    head: _PullEnd
    base: _PullEnd

    @property
    def from_fork(self) -> bool:
        return self.head.repo is None or self.head.repo != self.base.repo


class _Permission(Struct):
    permission: str


class _CommitBody(Struct):
    sha: Hash


class _Ancestry(Struct):
    status: str


class Facts(Struct):
    full_name: str
    owner: User
    private: bool
    default_branch: str
    archived: bool = False
    has_issues: bool = True
    has_pages: bool = False


class Repository:
    """`login` is the account that the token posts as. Only its posts are taken for the bot's."""

    def __init__(self, client: Client, name: str, login: str = ACTIONS_LOGIN) -> None:
        self.client = client
        self.path = f"/repos/{quote(name)}"
        self._login = login

    def may_write(self, login: str) -> bool:
        found = self.if_any(f"/collaborators/{quote(login, safe='')}/permission", _Permission)
        return found is not None and found.permission in ("admin", "write")

    def pull(self, number: int) -> Pull:
        return self.client.get(f"{self.path}/pulls/{number}", Pull)

    def full_hash(self, commit: str) -> str:
        return self.client.get(f"{self.path}/commits/{quote(commit, safe='')}", _CommitBody).sha

    def leads_to(self, commit: str, tip: str) -> bool:
        found = self.if_any(f"/compare/{commit}...{tip}?per_page=1", _Ancestry)
        return found is not None and found.status in ("ahead", "identical")

    def facts(self) -> Facts:
        return self.client.get(self.path, Facts)

    def own_comment(self, number: int, marker: str) -> Post | None:
        comments = self._own(f"/issues/{number}/comments")
        return next((post for post in comments if (post.body or "").startswith(marker)), None)

    def add_comment(self, number: int, marker: str, text: str) -> None:
        """`marker` is a hidden first line, by which the comment is found again."""
        self.client.send(
            "POST",
            f"{self.path}/issues/{number}/comments",
            {"body": f"{marker}\n{text}"},
            arrived=lambda: self.own_comment(number, marker) is not None,
        )

    def edit_comment(self, comment: int, marker: str, text: str) -> None:
        body = {"body": f"{marker}\n{text}"}
        self.client.send("PATCH", f"{self.path}/issues/comments/{comment}", body)

    def react(self, comment: int, content: Literal["rocket", "confused"]) -> None:
        body = {"content": content}
        self.client.send("POST", f"{self.path}/issues/comments/{comment}/reactions", body)

    def set_status(self, commit: str, context: str, state: State, text: str, link: str) -> None:
        """Sent twice it does no harm, since the latest status of a context replaces the others."""
        text = text if len(text) <= _LONGEST_STATUS else text[: _LONGEST_STATUS - 1] + "…"
        body = {"state": state, "context": context, "description": text, "target_url": link}
        self.client.send("POST", f"{self.path}/statuses/{commit}", body)

    def own_issues(self) -> list[str]:
        """The text of each issue that the bot has filed, open or closed."""
        return [post.body or "" for post in self._own("/issues", state="all", creator=self._login)]

    def add_issue(self, title: str, marker: str, text: str) -> None:
        self.client.send(
            "POST",
            f"{self.path}/issues",
            {"title": title, "body": f"{marker}\n{text}"},
            arrived=lambda: any(body.startswith(marker) for body in self.own_issues()),
        )

    def _own(self, path: str, **query: str) -> Iterator[Post]:
        posts = self.client.pages(self.path + path, Post, **query)
        return (post for post in posts if post.user and post.user.login == self._login)

    def if_any(self, path: str, kind: type[T]) -> T | None:
        """None where GitHub says that it is not there, as it also does of what is hidden."""
        try:
            return self.client.get(self.path + path, kind)
        except GitHubError as error:
            if error.status == 404:
                return None
            raise
