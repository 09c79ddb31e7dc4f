import http.server
import os
import random
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from builders import result, run
from repositories import commit, git, repository, snapshot

from steadybench.git.remote import RemoteBranch
from steadybench.model.comparison import Comparison
from steadybench.model.errors import InputError
from steadybench.store import branch
from steadybench.store.folder import Store

BRANCH = "results"


@pytest.fixture(autouse=True)
def _no_settings_and_no_waiting(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setattr(branch, "_PAUSES", (0,))


@pytest.fixture
def remote():
    return str(repository("remote.git", "--bare"))


def stored(folder, *days, name="main", **fields):
    store = Store(Path(folder).absolute())
    for day in days:
        store.save(run(result("copy", 1.0 + day), day=day, name=name, **fields))
    return store


def on_branch(remote):
    return git(remote, "ls-tree", "-r", "--name-only", BRANCH).splitlines()


def publishing(folder, remote, **options):
    flags = ["--remote", remote, "--branch", BRANCH, "--results-dir", folder]
    command = [sys.executable, "-m", "steadybench", "publish", *map(str, flags)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)


def hook(remote, script):
    path = Path(remote, "hooks", "pre-receive")
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_what_one_store_publishes_another_fetches(remote):
    ours = stored('odd "folder"\n', 0, 1)
    ours.save_comparison(Comparison(run=run(result("copy", 2.0), name="ab")))
    theirs = stored("theirs")
    assert branch.fetch(theirs, remote, BRANCH) == 0
    assert len(branch.publish(ours, remote, BRANCH).added) == 3
    assert branch.fetch(theirs, remote, BRANCH) == 3
    assert theirs.runs("main") == ours.runs("main")
    assert theirs.comparisons() == ours.comparisons()
    assert branch.fetch(theirs, remote, BRANCH) == 0
    assert branch.publish(theirs, remote, BRANCH).added == ()
    assert git(remote, "rev-list", "--count", BRANCH) == "1"


def test_the_checkout_is_untouched_and_its_remotes_have_names(remote, cli, monkeypatch):
    checkout = repository("checkout")
    commit(checkout, source="text")
    git(checkout, "remote", "add", "origin", "../remote.git")
    (checkout / "source").write_text("edited")
    (checkout / "deep").mkdir()
    store, before = stored("results", 0), snapshot(checkout)
    monkeypatch.chdir(checkout / "deep")
    flags = ["--remote", "origin", "--branch", BRANCH, "--results-dir", store.root]
    outcome = cli("publish", *flags, "--format", "json")
    assert (outcome.code, outcome.json["added"]) == (0, on_branch(remote))
    assert snapshot(checkout) == before


def test_unfinished_and_broken_files_stay_home(remote, cli):
    store = stored("results", 0)
    for path in ("runs/main/cut.json", "runs/main/.draft.tmp", "journal/main/x.json"):
        (store.root / path).parent.mkdir(parents=True, exist_ok=True)
        (store.root / path).write_text('{"results":[')
    outcome = cli("publish", "--remote", remote, "--branch", BRANCH, "--results-dir", store.root)
    assert (outcome.code, len(on_branch(remote))) == (0, 1)
    assert "cut.json" in outcome.err


def test_eight_clones_at_once_lose_nothing(remote):
    git(remote, "config", "receive.denyNonFastForwards", "true")
    for number in range(8):
        git(".", "clone", "--quiet", remote, f"clone{number}")
        stored(f"clone{number}/results", number)
    pushes = [publishing("results", "origin", cwd=f"clone{number}") for number in range(8)]
    assert [push.wait() for push in pushes] == [0] * 8
    assert len(on_branch(remote)) == 8


def test_a_push_that_lost_a_race_goes_on_top_of_the_winner(remote, monkeypatch):
    push = RemoteBranch.push

    def overtaken(self, commit):
        monkeypatch.setattr(RemoteBranch, "push", push)
        branch.publish(stored("winner", 1), remote, BRANCH)
        push(self, commit)

    monkeypatch.setattr(RemoteBranch, "push", overtaken)
    assert len(branch.publish(stored("loser", 0), remote, BRANCH).added) == 1
    assert len(on_branch(remote)) == 2


def test_a_refused_push_keeps_the_run_and_says_why(remote):
    store = stored("results", 0)
    hook(remote, "echo the branch is protected; exit 1")
    with pytest.raises(InputError, match=r"(?s)the branch is protected.*kept in"):
        branch.publish(store, remote, BRANCH)
    hook(remote, "[ -e asked ] || { touch asked; exit 1; }")
    assert len(branch.publish(store, remote, BRANCH).added) == 1


def test_kills_at_random_moments_block_nothing(remote):
    started = time.monotonic()
    assert publishing(stored("results", 0).root, remote).wait() == 0
    whole, chance = time.monotonic() - started, random.Random(1)
    for day in range(1, 7):
        victim = publishing(stored("results", day).root, remote, start_new_session=True)
        time.sleep(whole * chance.uniform(0.5, 1))
        os.killpg(victim.pid, signal.SIGKILL)
        victim.wait()
    assert publishing("results", remote).wait() == 0
    assert len(on_branch(remote)) == 7
    git(remote, "fsck", "--strict")


def test_pruning_takes_only_old_pull_requests_and_they_stay_gone(remote):
    for name in ("Baseline_PVC", "main", "PRODUCTION", "PR_12_PVC"):
        store = stored("results", 0, name=name)
    stored("results", 1, name="PR_12_PVC", date=datetime.now(UTC))
    assert len(branch.publish(store, remote, BRANCH).added) == 5
    [pruned] = branch.publish(store, remote, BRANCH, prune_after=timedelta(days=7)).pruned
    assert pruned.startswith("runs/PR_12_PVC/20250101")
    assert (store.root / pruned).exists()
    assert branch.publish(store, remote, BRANCH).added == ()
    assert len(on_branch(remote)) == 4


def test_other_files_on_the_branch_are_kept_and_never_fetched(remote):
    site = repository("site")
    (site / "runs/main").mkdir(parents=True)
    (site / "runs/main/link.json").symlink_to("../../index.html")
    commit(site, **{"index.html": "page"})
    git(site, "push", "--quiet", remote, f"HEAD:refs/heads/{BRANCH}")
    branch.publish(stored("results", 0), remote, BRANCH)
    assert {"index.html", "runs/main/link.json"} < set(on_branch(remote))
    assert branch.fetch(stored("fresh"), remote, BRANCH) == 1


def test_a_branch_cannot_write_outside_the_store(remote):
    entry = f"100644 blob {git(remote, 'hash-object', '-w', '--stdin', stdin='{}')}\tx.json"
    for name in ("..", "..", "profiles"):
        entry = f"040000 tree {git(remote, 'mktree', stdin=entry)}\t{name}"
    tip = git(remote, "commit-tree", "-m", "odd", git(remote, "mktree", stdin=entry))
    git(remote, "update-ref", f"refs/heads/{BRANCH}", tip)
    assert branch.fetch(stored("results"), remote, BRANCH) == 0
    assert not Path("x.json").exists()


@pytest.mark.parametrize(
    "flags",
    [
        ["--remote=--upload-pack=touch ran"],
        ["--remote="],
        ["--remote=absent"],
        ["--remote=remote.git", "--branch=--force"],
        ["--remote=remote.git", "--branch=a:b"],
        ["--remote=remote.git", "--branch=*"],
        ["--remote=remote.git", "--results-dir=mistyped"],
    ],
)
def test_bad_addresses_and_names_are_messages(remote, cli, flags):
    stored(".steadybench", 0)
    outcome = cli("publish", *flags)
    assert (outcome.code, outcome.err[:6]) == (2, "error:")
    assert not Path("ran").exists()
    assert git(remote, "for-each-ref") == ""


def test_the_checkouts_token_is_sent_and_no_credential_is_printed(cli, monkeypatch):
    headers = []

    class Refuse(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            headers.append((self.headers["X-Checkout"], self.headers["X-Environment"]))
            self.send_error(403)

        def log_message(self, *arguments):
            pass

    git(repository("."), "config", "http.extraheader", "X-Checkout: s3cret")
    settings = {"COUNT": "1", "KEY_0": "http.extraheader", "VALUE_0": "X-Environment: s3cret"}
    for name, value in settings.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    stored(".steadybench", 0)
    with http.server.HTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        outcome = cli("publish", "--remote", f"http://bot:s3cret@127.0.0.1:{server.server_port}/r")
        server.shutdown()
    assert (outcome.code, headers[0]) == (2, ("s3cret", "s3cret"))
    assert "403" in outcome.err
    assert "s3cret" not in outcome.out + outcome.err
