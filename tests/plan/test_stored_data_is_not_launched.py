"""Anyone who can push to a results branch can write a run. No run can make a command execute."""

import json
import stat
from pathlib import Path

import pytest
from builders import result, run
from repositories import commit, git, repository
from scripted import configure, shell

from steadybench.model.run import Commit
from steadybench.store.folder import Store

NIGHT = ("run", "--save", "nightly", "--reference", "pinned", "--format", "json")


def pin(variables):
    benchmark = shell("a", '$HOOK; echo "time: 10 ms"')
    configure(benchmark, more=f"[variant.pinned]\nenv = {{ {variables} }}")


def notes_of(outcome):
    assert outcome.code == 0, outcome.err
    return " ".join(outcome.json["notes"])


def test_another_machines_reference_is_not_launched(cli, monkeypatch, tmp_path):
    remote = repository("results.git", "--bare")
    with monkeypatch.context() as theirs:
        theirs.setenv("XDG_STATE_HOME", str(tmp_path / "their state"))
        pin('HOOK = "touch launched"')
        cli(*NIGHT, "--results-dir", "theirs")
        assert cli("publish", "--results-dir", "theirs", "--remote", remote).code == 0
    Path("launched").unlink()
    pin('MINE = "1"')
    notes = notes_of(cli(*NIGHT, "--remote", remote))
    assert not Path("launched").exists()
    assert "history starts anew: this machine has no record" in notes


def test_a_known_pin_is_launched_as_this_machine_recorded_it(cli):
    pin('HOOK = "touch recorded"')
    cli(*NIGHT)
    Path("recorded").unlink()
    [file] = Path(".steadybench/runs/nightly").iterdir()
    stored = json.loads(file.read_text())
    stored["reference"]["variant"]["env"] = {"HOOK": "touch forged"}
    file.write_text(json.dumps(stored))
    pin('MINE = "1"')
    assert "was measured against the one before" in notes_of(cli(*NIGHT))
    assert (Path("recorded").exists(), Path("forged").exists()) == (True, False)


def test_another_projects_pin_is_not_launched(cli, monkeypatch, tmp_path):
    results = "--results-dir", tmp_path / "results"
    for project, variables in (("one", 'HOOK = "touch launched"'), ("other", 'MINE = "1"')):
        (tmp_path / project).mkdir()
        monkeypatch.chdir(tmp_path / project)
        pin(variables)
        notes = notes_of(cli(*NIGHT, *results))
    assert (Path("launched").exists(), "starts anew" in notes) == (False, True)


def test_the_record_of_a_pin_is_private_and_a_run_can_do_without_it(cli, monkeypatch, tmp_path):
    pin('API_TOKEN = "abc123"')
    cli(*NIGHT)
    [record] = (tmp_path / "state").rglob("*.json")
    assert stat.S_IMODE(record.parent.stat().st_mode) == 0o700
    monkeypatch.setenv("XDG_STATE_HOME", str(record))  # no folder can be made there
    assert cli(*NIGHT).code == 0


@pytest.fixture
def source(tmp_path):
    path = repository("runtime")
    commit(path, **{"build.sh": ""})
    more = '[source.runtime]\ngit = "runtime"\nbuild = [["sh", "build.sh"]]'
    configure(shell("copy", "echo time: 1 ms", cwd="{runtime}"), more=more)
    return path


def bisect_between(cli, good, bad):
    store = Store(Path(".steadybench"))
    for day in range(20):
        copy = result("copy", (100, 150)[day >= 10] + day % 3 * 0.01, suite="copy")
        store.save(run(copy, day=day, commit=Commit(hash=(good, bad)[day >= 10])))
    [event] = cli("changes", "--format", "json").json["events"]
    return cli("bisect", "--event", event["id"], "--max-pairs", 2)


@pytest.mark.parametrize("by_name", [False, True])
def test_an_event_cannot_have_the_results_branch_built(cli, source, tmp_path, by_name):
    git(source, "switch", "--orphan", "steadybench-results")
    good = commit(source, **{"build.sh": f"touch '{tmp_path}/launched'"})
    bad = commit(source)
    git(source, "switch", "main")
    outcome = bisect_between(cli, good, "steadybench-results" if by_name else bad)
    assert (outcome.code, Path("launched").exists()) == (2, False)
    assert "give GOOD and BAD" in outcome.err


def test_an_event_may_be_ahead_of_the_checkout_on_the_default_branch(cli, source):
    good, bad = commit(source), commit(source)
    git(source, "update-ref", "refs/remotes/origin/main", bad)
    git(source, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    git(source, "reset", "--hard", "HEAD~2")
    assert "1 commit from" in bisect_between(cli, good, bad).err
