import time
from types import SimpleNamespace

import pytest
from github_stand_in import BOT, IDENTITY, NAME, StandIn

from steadybench.github import client, pages
from steadybench.github.client import Client, GitHubError
from steadybench.github.repository import Repository
from steadybench.model.errors import InputError
from steadybench.model.progress import Progress

TOKEN = "ghs_secret"
MARKER = "<!-- marker -->"


class Heard(Progress):
    text = ""

    def warn(self, text):
        self.text += text


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(client, "time", SimpleNamespace(sleep=waited.append, time=time.time))
    return waited


@pytest.fixture
def heard():
    return Heard()


@pytest.fixture
def repository(api, waits, heard):
    with Client(api.address + "/", TOKEN + "\n", heard) as connection:
        yield Repository(connection, NAME)


def test_its_comment_is_found_on_a_later_page_and_a_copy_by_another_is_not(api, repository):
    for _ in range(7):
        api.add_comment(1, {"login": "other"}, f"{MARKER}\nforged")
    api.add_comment(1, None, MARKER)
    api.add_comment(1, BOT, f"{MARKER}\nreal")
    assert repository.own_comment(1, MARKER).body.endswith("real")
    assert len(api.requests) == 3


def test_the_token_does_not_follow_a_link_to_another_server(api, repository):
    for _ in range(4):
        api.add_comment(1, BOT, "")
    with StandIn() as other:
        api.next_root = other.address
        with pytest.raises(GitHubError, match="outside"):
            repository.own_comment(1, MARKER)
        assert other.requests == []


@pytest.mark.parametrize("status", [502, 0])
@pytest.mark.parametrize("after_doing", [True, False])
def test_a_server_error_or_a_lost_answer_never_posts_twice(api, repository, status, after_doing):
    for post in (repository.add_comment, repository.add_issue):
        api.fail("POST", status, after_doing=after_doing)
        post(1, MARKER, "text")
    assert (len(api.comments), len(api.issues)) == (1, 1)


def test_rate_limits_are_waited_out(api, repository, waits):
    reset = str(int(time.time()) + 600)
    api.fail("GET", 429, headers={"retry-after": "7"})
    api.fail("GET", 403, "You have exceeded a secondary rate limit")
    api.fail("GET", 403, headers={"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset})
    assert repository.may_write("maintainer")
    assert waits == [7, 120, pytest.approx(540, abs=62)]


def test_a_limit_of_an_hour_is_an_error(api, repository, waits):
    api.fail("GET", 403, headers={"retry-after": "3600"})
    with pytest.raises(GitHubError, match="60 minutes"):
        repository.pull(1)
    assert waits == []


def test_too_few_rights_are_not_tried_again(api, repository):
    api.tokens[TOKEN] = {}
    with pytest.raises(GitHubError, match="GET /repos/example/runtime/pulls/1: 403 Resource not"):
        repository.pull(1)
    assert len(api.requests) == 1


def test_it_gives_up_and_never_prints_the_token(api, repository, waits, heard):
    for _ in range(9):
        api.fail("GET", 500, f"cannot check {TOKEN}")
    with pytest.raises(GitHubError, match="gave up") as raised:
        repository.pull(1)
    assert waits == [1, 2, 4, 8, 16]
    assert "cannot check" in heard.text
    assert TOKEN not in heard.text + str(raised.value)


def test_a_token_that_is_no_header_is_refused_unprinted(api):
    with pytest.raises(InputError, match=r"^GITHUB_TOKEN does not hold a token$"):
        Client(api.address, "ghs_a\nb", Progress())


def test_an_answer_of_another_shape_is_an_error(api, repository):
    api.pulls[1] = {"number": 1, "state": "open", "head": {"sha": "--upload-pack=x"}}
    with pytest.raises(GitHubError, match=r"cannot read the answer.*head.sha"):
        repository.pull(1)


def test_a_renamed_repository_is_read_and_written_under_its_former_name(api, repository):
    renamed = Repository(repository.client, api.former_name)
    renamed.add_comment(1, MARKER, "first")
    renamed.edit_comment(renamed.own_comment(1, MARKER).id, MARKER, "second")
    assert (renamed.facts().full_name, api.bot_comments()) == (NAME, [f"{MARKER}\nsecond"])


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirected_post_stays_a_post(api, repository, status):
    api.fail("POST", status, headers={"Location": "/api/v3/repositories/1/issues/1/comments"})
    repository.add_comment(1, MARKER, "text")
    assert api.bot_comments() == [f"{MARKER}\ntext"]


def test_the_token_does_not_follow_a_redirect_to_another_server(api, repository):
    with StandIn() as other:
        api.next_root = other.address
        with pytest.raises(GitHubError, match="redirected outside"):
            Repository(repository.client, api.former_name).facts()
        assert other.requests == []


def test_redirects_in_a_circle_end(api, repository):
    for _ in range(9):
        api.fail("GET", 302, headers={"Location": f"{api.address}/repos/{NAME}"})
    with pytest.raises(GitHubError, match="more than 5 times"):
        repository.facts()


@pytest.fixture
def deploy(api, repository, heard, monkeypatch, tmp_path):
    (tmp_path / "index.html").touch()
    api.git, api.sites = lambda *words: "", [tmp_path]
    monkeypatch.setattr(pages, "time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setattr(pages, "_PAUSE", 200)
    return lambda commit: pages.deploy(repository, 0, commit, IDENTITY, heard)


def test_a_stuck_deployment_is_cancelled_and_blocks_no_later_one(api, deploy):
    api.deployment_states = ["deployment_queued"]
    with pytest.raises(GitHubError, match="in 10 minutes"):
        deploy("first")
    api.deployment_states = []
    assert deploy("second") == api.site_address


def test_a_deployment_is_cancelled_with_its_job_or_when_it_cannot_be_watched(api, deploy):
    def interrupt(seconds):
        raise KeyboardInterrupt

    api.deployment_states, pages.time.sleep = ["deployment_queued"], interrupt
    with pytest.raises(KeyboardInterrupt):
        deploy("first")
    api.fail("GET", 403)
    with pytest.raises(GitHubError, match="403"):
        deploy("second")
    assert list(api.deployments.values()) == [["deployment_cancelled"]] * 2


def test_a_deployment_whose_answer_was_lost_is_not_asked_for_again(api, deploy):
    api.deployment_states = ["syncing_files", "updating_pages", "succeed"]
    api.fail("POST", 502, after_doing=True)
    assert deploy("first") == api.site_address
