"""The gate for a hosted runner, and the action, played through."""

import os
import sys

import pytest
import yaml
from github_actions import git
from github_pulls import ACTION, PullHub
from report_scenes import Page

CONFIG = """
[[benchmark]]
name = "submit"
command = ["sh", "./submit.sh"]
format = "regex"
pattern = 'time: (\\S+) (\\S+)'
"""
FILE = ".github/workflows/steadybench.yml"
SCATTERING = 'echo >> n; echo "time: $(($(wc -l < n) % 2 * 15 + 5)) us"'
FEW_PAIRS = "--max-pairs 5 --no-explain"


def taking(microseconds):
    return {"submit.sh": f'echo "time: {microseconds} us"'}


@pytest.fixture
def hub(tmp_path, api, cli):
    hub = PullHub(tmp_path, api, cli)
    (hub.checkout / "steadybench.toml").write_text(CONFIG)
    hub.init("--measure-flags", FEW_PAIRS)
    hub.commit(taking(10))
    return hub


def edited(hub, old, new):
    text = (hub.checkout / FILE).read_text()
    assert old in text
    return {FILE: text.replace(old, new)}


def test_one_comment_follows_the_pull_request_and_no_old_pass_outlives_a_failure(hub):
    assert hub.push(7, taking(20)) == "failure"
    [comment] = hub.api.bot_comments()
    assert Page(comment).rows[1][:3] == ["submit", "10 us", "20 us"]
    assert "1 regressed against base" in hub.summary

    assert hub.push(7, {"notes": ""}) == "success", hub.log
    [comment] = hub.api.bot_comments()
    assert "No change against base" in comment
    assert hub.api.pulls[7]["head"]["sha"] in comment

    assert hub.push(7, edited(hub, 'echo "Nothing to install."', "exit 1")) == "failure"
    [comment] = hub.api.bot_comments()
    assert ("No verdict" in comment, "No change" in comment) == (True, False)
    assert "No verdict" in hub.summary
    assert "ghs_" not in hub.log


def test_a_fork_gets_its_verdict_with_no_comment_and_its_code_no_token(hub):
    script = {"submit.sh": 'env | grep ghs_ && exit 1; echo "time: 10 us"'}
    assert hub.push(7, script, fork=True) == "success", hub.log
    assert "No change against base" in hub.summary
    assert (hub.api.bot_comments(), "a fork's token may only read" in hub.log) == ([], True)
    assert hub.push(7, taking(20), fork=True) == "failure"
    assert "1 regressed against base" in hub.summary


@pytest.mark.parametrize(
    "checkout",
    ["fetch-depth: 1", "ref: ${{ github.event.pull_request.head.sha }}"],
    ids=["the merge", "the head"],
)
def test_in_a_shallow_clone_others_commits_are_not_put_down_to_the_pull_request(hub, checkout):
    hub.commit(edited(hub, "fetch-depth: 0", checkout))
    hub.pull(7, {"notes": ""})
    newer = hub.commit(taking(20))
    if "head" in checkout:  # in the other case, the event's base lags behind the merge's
        hub.api.pulls[7]["base"]["sha"] = newer
    assert hub.synchronize(7) == "success", hub.log
    assert "No change against base" in hub.summary


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"submit.sh": "echo device lost; exit 9"}, "device lost"),
        ({"steadybench.toml": "[[benchmark"}, "steadybench.toml"),
        ({"steadybench.toml": f'[source.own]\ngit = "."\n{CONFIG}'}, "write {own} in its command"),
        ({"steadybench.toml": ""}, "no [source]"),
        ({"submit.sh": SCATTERING}, "Could not tell"),
    ],
    ids=["failed", "bad config", "same files", "no benchmark", "inconclusive"],
)
def test_no_verdict_is_no_pass(hub, files, words):
    assert hub.push(7, files) == "failure"
    for text in hub.summary, *hub.api.bot_comments():
        assert "No verdict" in text
        assert words in Page(text).text
    assert len(hub.api.bot_comments()) == 1


def test_a_comment_is_neither_waited_for_nor_written_for_an_old_commit(hub):
    hub.api.fail("POST", 403, "API rate limit exceeded", {"retry-after": "600"})
    assert hub.push(7, {}) == "success", hub.log
    assert "No comment: GitHub's rate limit" in hub.log
    hub.pull(7, {"notes": ""})
    assert hub.rerun("gate") == {"gate": "success"}
    assert (hub.api.bot_comments(), "has a newer commit" in hub.log) == ([], True)


def test_an_event_that_gives_forks_a_token_that_writes_is_refused(hub):
    hub.pull(7, {}, fork=True)
    assert hub.synchronize(7, "pull_request_target") == "failure"
    assert "the gate is for the event pull_request" in hub.log


def test_the_action_is_one_step_and_runs_benchmarks_in_the_jobs_python(hub, tmp_path, monkeypatch):
    python = tmp_path / "users/python"
    python.parent.mkdir()
    python.write_text(f'#!/bin/sh\nMINE=1 exec "{sys.executable}" -IS "$@"')
    python.chmod(0o755)
    monkeypatch.setenv("PATH", f"{python.parent}{os.pathsep}{os.environ['PATH']}")
    steps = [
        {"uses": "actions/checkout@v6"},
        {"uses": ACTION, "with": {"args": f"--filter 'submit|$(a b) *' {FEW_PAIRS}"}},
    ]
    rights = {"contents": "read", "pull-requests": "write"}
    workflow = {"name": "CI", "jobs": {"test": {"permissions": rights, "steps": steps}}}
    script = "import posix; print('time:', %d * int(posix.environ[b'MINE']), 'us')"
    config = CONFIG.replace('"sh", "./submit.sh"', '"{python}", "submit.py"')
    hub.commit({FILE: yaml.dump(workflow), "steadybench.toml": config, "submit.py": script % 10})
    hub.matrix = "3.12, <b>"
    assert hub.push(7, {"submit.py": script % 20}) == "failure"
    [comment] = hub.api.bot_comments()
    assert Page(comment).rows[1][:3] == ["submit", "10 us", "20 us"], hub.log
    assert "Benchmarks: 3.12, <b>" in Page(comment).text
    assert git(tmp_path / "run1/test0/work", "status", "--porcelain") == ""
